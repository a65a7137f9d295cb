//! Excel's xlsx. A sheet becomes CSV, so that titles, headers, footers and missing values follow the
//! same rules, and a row's number is its line.
//!
//! Cells are taken one by one. The size that a sheet claims is never used.

mod sheet;

use std::io::{self, Cursor};
use std::panic::{AssertUnwindSafe, catch_unwind};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use memchr::memmem;

use crate::content::Text;
use crate::limits::most_expanded;
use crate::zipped::{Archive, listed};
use crate::{Decimal, Delimited, Delimiter, Dialect, Problem, ReadError, excerpt};
use sheet::Sheet;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// Only the first so many sheets are opened to see whether they are empty.
const MOST_PROBED: usize = 20;

pub(crate) fn read(bytes: &[u8], name: &str, dialect: &Dialect) -> Result<Delimited, ReadError> {
    let outcome = catch_unwind(AssertUnwindSafe(|| chosen_sheet(bytes, dialect)));
    let outcome = outcome.unwrap_or_else(|_| Err(fault("it is damaged".into())));
    let (sheet, warning) = outcome.map_err(|problem| ReadError::of(name, problem))?;
    let text = sheet.csv(bytes.len()).map_err(|problem| ReadError::of(name, problem))?;
    let dialect = Dialect {
        delimiter: Some(Delimiter::Comma),
        is_shared: false,
        // No text in other cells may change what a number means.
        decimal: dialect.decimal.or(sheet.has_fractions.then_some(Decimal::Point)),
        ..dialect.clone()
    };
    let mut text = Delimited::new(Text::of_string(text), name.into(), &dialect)?;
    text.warnings.extend(warning.into_iter().chain(sheet.warnings()));
    Ok(text)
}

/// The sheet that the dialect names, or else the first that could be a table, with a warning if others
/// show anything.
fn chosen_sheet(bytes: &[u8], dialect: &Dialect) -> Result<(Sheet, Option<String>), Problem> {
    let has_merged_cells = check_members(bytes)?;
    let mut workbook = Workbook::new(Cursor::new(bytes)).map_err(damaged)?;
    let may_lack_the_sheet = dialect.is_shared && dialect.test_sheet.is_none();
    let (name, warning) = match dialect.test_sheet.as_ref().or(dialect.sheet.as_ref()) {
        Some(wanted) => match find(&workbook, wanted) {
            Err(absent) if may_lack_the_sheet => match &filled_sheets(&mut workbook)?[..] {
                [only] => (only.clone(), None),
                _ => return Err(absent),
            },
            found => (found?, None),
        },
        None => {
            let filled = filled_sheets(&mut workbook)?;
            let (first, others) = filled.split_first().ok_or(Problem::Empty)?;
            let warning = format!(
                "the sheet {:?} is read, and not {}; give --sheet NAME to choose (for a test \
                 file, --test-sheet NAME)",
                excerpt(first),
                listed(others)
            );
            (first.clone(), (!others.is_empty()).then_some(warning))
        }
    };
    let mut sheet = Sheet::new(dialect.decimal, most_expanded(bytes.len() as u64) as usize);
    let mut cells = workbook.worksheet_cells_reader(&name).map_err(damaged)?;
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
        sheet.add(cell.pos, &cell.value, cell.formula.is_some())?;
    }
    drop(cells);
    sheet.sort();
    if has_merged_cells {
        sheet.fill_down(&workbook.merge_cells_by_sheet_name(&name).map_err(damaged)?)?;
    }
    Ok((sheet, warning))
}

/// The library expands a member with no limit, so each is expanded here first. Tells whether any may
/// have merged cells, which take another reading to find.
fn check_members(bytes: &[u8]) -> Result<bool, Problem> {
    let mut archive = Archive::open(bytes)?;
    let names = archive.names();
    if names.iter().any(|name| name == "xl/workbook.bin") {
        return Err(Problem::Spreadsheet("a binary Excel workbook (.xlsb)"));
    } else if names.iter().any(|name| name == "word/document.xml" || name.starts_with("ppt/")) {
        return Err(Problem::Foreign("a Word or PowerPoint file"));
    }
    let mut search = MergeSearch { is_found: false };
    (0..names.len()).try_for_each(|at| archive.expand(at, &mut search))?;
    Ok(search.is_found)
}

struct MergeSearch {
    is_found: bool,
}

impl io::Write for MergeSearch {
    /// A sheet that has the word has it three times or more, so one may be cut in two.
    fn write(&mut self, xml: &[u8]) -> io::Result<usize> {
        self.is_found |= memmem::find(xml, b"mergeCell").is_some();
        Ok(xml.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// As in Excel, case does not count.
fn find(workbook: &Workbook<'_>, wanted: &str) -> Result<String, Problem> {
    let (names, lower) = (workbook.sheet_names(), wanted.to_lowercase());
    names.iter().find(|name| name.to_lowercase() == lower).cloned().ok_or_else(|| {
        fault(format!("it has no sheet {:?}; its sheets are {}", excerpt(wanted), listed(&names)))
    })
}

/// The names of those that are neither hidden, nor charts, nor empty. Any with just one row, such as
/// a title page, come last.
fn filled_sheets(workbook: &mut Workbook<'_>) -> Result<Vec<String>, Problem> {
    let is_shown = |sheet: &&calamine::Sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    };
    let shown = workbook.sheets_metadata().iter().filter(is_shown);
    let names = Vec::from_iter(shown.map(|sheet| sheet.name.clone()));
    let (mut tables, mut lines) = (Vec::new(), Vec::new());
    for (nth, name) in names.into_iter().enumerate() {
        match if nth < MOST_PROBED { first_rows(workbook, &name).map_err(damaged)? } else { 2 } {
            0 => {}
            1 => lines.push(name),
            _ => tables.push(name),
        }
    }
    tables.extend(lines);
    Ok(tables)
}

/// How many rows have a value, up to 2.
fn first_rows(workbook: &mut Workbook<'_>, name: &str) -> Result<usize, XlsxError> {
    let mut cells = workbook.worksheet_cells_reader(name)?;
    let mut first = None;
    while let Some(cell) = cells.next_cell_with_formula_metadata()? {
        if cell.value != DataRef::Empty && *first.get_or_insert(cell.pos.0) != cell.pos.0 {
            return Ok(2);
        }
    }
    Ok(usize::from(first.is_some()))
}

fn damaged(error: XlsxError) -> Problem {
    let cause = error.to_string().escape_debug().to_string();
    fault(format!("{cause:.200}; open it in a spreadsheet, and save it again"))
}

fn fault(cause: String) -> Problem {
    Problem::Malformed("an Excel workbook", cause)
}
