//! Signals, pipes and links.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use crate::sandbox::{MERCER, Sandbox, skip, succeed};

#[test]
fn ctrl_c_keeps_the_output_whether_working_or_waiting() {
    let sandbox = Sandbox::new();
    sandbox.write("kept", "as it was");
    let rows = sandbox.read("spirals.train.svm").repeat(100);
    for keeps_waiting in [false, true] {
        let mut command = sandbox.command(MERCER, "train - -o kept --cv 1000 --threads 1");
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        // This is more than a pipe holds, so afterwards the command is known to be running.
        input.write_all(rows.as_bytes()).unwrap();
        let _open = keeps_waiting.then_some(input);
        succeed(Command::new("sh").arg("-c").arg(format!("sleep 0.2; kill -INT {}", child.id())));
        assert_eq!(child.wait().unwrap().code(), Some(130));
        assert_eq!(sandbox.read("kept"), "as it was");
    }
}

#[test]
fn a_closed_pipe_is_success() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(MERCER, "gram rings.train.svm --quiet");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}

#[test]
fn libsvms_scripts_run_unchanged_through_links() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("tools")).unwrap();
    let link =
        |target: &str, name: &str| std::os::unix::fs::symlink(target, sandbox.path(name)).unwrap();
    ["svm-train", "svm-predict", "svm-scale"].into_iter().for_each(|name| link(MERCER, name));
    let rows = sandbox.read("rings.train.svm");
    sandbox.write("tools/small", rows.split_inclusive('\n').take(60).collect::<String>());
    succeed(&mut sandbox.command(sandbox.path("svm-train"), "tools/small"));
    assert!(sandbox.read("small.model").starts_with("svm_type c_svc\n"));

    if !["svm-grid", "svm-easy", "gnuplot"]
        .iter()
        .all(|name| std::fs::exists(format!("/usr/bin/{name}")).unwrap())
    {
        return skip("libsvm-tools and gnuplot are not installed");
    }
    // The script looks for the programs above its directory, and for the grid search in it,
    // which is told here to open no window.
    sandbox.write(
        "tools/grid.py",
        "#!/bin/sh\nexec python3 /usr/bin/svm-grid $1 $2 -gnuplot null $5\n",
    );
    let mut easy = sandbox.command("sh", "-c");
    easy.arg("cd tools && chmod +x grid.py && python3 /usr/bin/svm-easy small ../rings.test.svm");
    let text = succeed(&mut easy);
    assert!(text.contains("CV rate=9") || text.contains("CV rate=100"), "{text}");
    assert!(text.contains("/500) (classification)"), "{text}");
    assert_eq!(sandbox.read("tools/small.scale.out").lines().count(), 110);
}

#[test]
fn a_link_to_a_file_that_is_yet_to_be_written_is_that_file() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink("out", sandbox.path("link")).unwrap();
    sandbox.refuses("tune rings.train.svm -o out --html link", "name the same file");
}
