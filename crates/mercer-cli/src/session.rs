//! One run of a command: its resources, and what it tells the user.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use mercer::{Model, Runtime};
use mercer_io::Input;
use mercer_report::Report;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::progress::{Bar, Work};
use crate::resources::Resources;
use crate::{interrupt, terminal};

/// From a model and NumPy's name for a type of number to the bytes of a graph, or why there is none.
#[doc(hidden)]
pub type OnnxWriter = fn(&Model, &str) -> Result<Vec<u8>, String>;

pub struct Session {
    pub resources: Resources,
    /// As they were typed, with the program's name.
    pub arguments: Vec<String>,
    pub onnx_writer: Option<OnnxWriter>,
    warnings: RefCell<Vec<String>>,
    pool: OnceCell<ThreadPool>,
    first_fit: OnceCell<Instant>,
    has_read_stdin: Cell<bool>,
    held_back: RefCell<Option<Vec<Message>>>,
    status: Cell<u8>,
}

/// Something that the user has not been told yet.
pub enum Message {
    Note(Vec<String>),
    Warning(String),
}

/// Whether the path stands for standard input or output.
pub fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

impl Session {
    pub fn new(
        resources: Resources,
        arguments: Vec<String>,
        onnx_writer: Option<OnnxWriter>,
    ) -> Self {
        Self {
            resources,
            arguments,
            onnx_writer,
            warnings: RefCell::default(),
            pool: OnceCell::new(),
            first_fit: OnceCell::new(),
            has_read_stdin: Cell::new(false),
            held_back: RefCell::default(),
            status: Cell::new(0),
        }
    }

    /// Opens a file, or standard input for `-`, and gives the name that messages should use.
    pub fn open(&self, path: &Path) -> Result<(Box<dyn Read + Send>, String)> {
        if is_dash(path) {
            ensure!(
                !self.has_read_stdin.replace(true),
                "only one input can be `-`, standard input"
            );
            return Ok((Box::new(io::stdin()), "standard input".into()));
        }
        let name = path.display().to_string();
        let file = File::open(path).with_context(|| format!("{name}: cannot read it"))?;
        Ok((Box::new(file), name))
    }

    /// As [`Session::open`], for a data file.
    pub fn input(&self, path: &Path) -> Result<Input> {
        if !is_dash(path) {
            return Ok(Input::open(path)?);
        }
        let (source, name) = self.open(path)?;
        Ok(Input::new(source, &name)?)
    }

    /// A whole text file, and the name that messages should use.
    pub fn text(&self, path: &Path) -> Result<(String, String)> {
        let input = self.input(path)?;
        let name = input.name().to_owned();
        Ok((input.text()?, name))
    }

    /// The threads that parse and format text.
    pub fn pool(&self) -> Result<&ThreadPool> {
        if let Some(pool) = self.pool.get() {
            return Ok(pool);
        }
        let pool = ThreadPoolBuilder::new().num_threads(self.threads()).build();
        let pool = pool.context("cannot start threads")?;
        Ok(self.pool.get_or_init(|| pool))
    }

    fn threads(&self) -> usize {
        self.resources.threads.unwrap_or(0).into()
    }

    /// For a call that is not a fit. Its progress shows until it is dropped.
    pub fn runtime(&self, activity: &str) -> Runtime {
        self.runtime_with(Bar::new(activity, Work::Unmeasured))
    }

    /// For a fit, which shares the time that remains equally with so many later ones.
    pub fn fit_runtime(&self, activity: &str, work: Work, later_fits: usize) -> Runtime {
        let runtime = self.runtime_with(Bar::new(activity, work));
        let spent = self.first_fit.get_or_init(Instant::now).elapsed();
        match self.resources.time_limit {
            Some(limit) => {
                runtime.time_limit(limit.saturating_sub(spent) / (later_fits as u32 + 1))
            }
            None => runtime,
        }
    }

    /// For a search. The fit that follows it has the time limit anew.
    pub fn search_runtime(&self) -> Runtime {
        self.limited(self.runtime_with(Bar::new("searching", Work::Search)))
    }

    /// The runtime with the whole time limit.
    pub fn limited(&self, runtime: Runtime) -> Runtime {
        match self.resources.time_limit {
            Some(limit) => runtime.time_limit(limit),
            None => runtime,
        }
    }

    fn runtime_with(&self, bar: Bar) -> Runtime {
        let bar = (!self.resources.quiet).then_some(bar);
        let monitor = move |progress: &_| {
            if let Some(bar) = &bar {
                bar.show(progress);
            }
            if interrupt::is_requested() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let runtime =
            Runtime::default().threads(self.threads()).seed(self.resources.seed).monitor(monitor);
        match self.resources.memory {
            Some(bytes) => runtime.memory(bytes),
            None => runtime,
        }
    }

    /// Tells the user now, and again in the JSON.
    pub fn warn(&self, warning: impl Display) {
        if let Some(messages) = &mut *self.held_back.borrow_mut() {
            return messages.push(Message::Warning(warning.to_string()));
        }
        terminal::to_stderr(format_args!("warning: {warning}"));
        self.warnings.borrow_mut().push(warning.to_string());
    }

    pub fn warn_of_each(&self, warnings: &[impl Display]) {
        warnings.iter().for_each(|warning| self.warn(warning));
    }

    /// A remark beside a result that takes up standard output.
    pub fn note(&self, note: impl Display) {
        self.note_lines(vec![note.to_string()]);
    }

    /// A note of several lines, such as a table.
    pub fn note_lines(&self, lines: Vec<String>) {
        if let Some(messages) = &mut *self.held_back.borrow_mut() {
            messages.push(Message::Note(lines));
        } else if !self.resources.quiet && !self.resources.json {
            lines.iter().for_each(terminal::to_stderr);
        }
    }

    /// Does work whose result may be thrown away, and returns its messages instead of showing them.
    pub fn tentatively<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(T, Vec<Message>)> {
        self.held_back.replace(Some(Vec::new()));
        let (outcome, messages) = (work(), self.held_back.take());
        Ok((outcome?, messages.unwrap_or_default()))
    }

    pub fn tell(&self, message: Message) {
        match message {
            Message::Note(lines) => self.note_lines(lines),
            Message::Warning(warning) => self.warn(warning),
        }
    }

    /// What `train` says about a fit that has just ended. Its warnings are given at once.
    pub fn report_fit(&self, model: &Model, rows: usize, started: Instant) -> Report {
        let seconds = started.elapsed().as_secs_f64();
        self.warn_of_each(model.warnings());
        let mut report = Report::of_model(model);
        report.entry("rows", rows);
        report.row("training time", format_args!("{seconds:.2} s"));
        report.set("seconds", seconds);
        report
    }

    /// A command's result, in the form that the user asked for.
    pub fn render(&self, mut report: Report) -> String {
        report.set("warnings", self.warnings.take());
        if self.resources.json { report.into_json() } else { report.into_text() }
    }

    /// Sets the exit status of a command that succeeds.
    pub fn end_with_status(&self, status: u8) {
        self.status.set(status);
    }

    pub fn status(&self) -> u8 {
        self.status.get()
    }

    pub fn finish(&self, report: Report) -> Result<()> {
        Ok(io::stdout().write_all(self.render(report).as_bytes())?)
    }
}
