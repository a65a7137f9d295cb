use std::fs;
use std::io::Write;
use std::path::Path;

use mercer_io::OutputFile;

fn written(path: &Path, text: &str) -> OutputFile {
    let mut output = OutputFile::create(path).unwrap();
    output.write_all(text.as_bytes()).unwrap();
    output.flush().unwrap();
    output
}

#[test]
fn only_a_commit_changes_the_directory() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("model");
    let state = || (fs::read_dir(&directory).unwrap().count(), fs::read_to_string(&path).unwrap());
    fs::write(&path, "old").unwrap();

    let unwritten = OutputFile::create(&path).unwrap();
    assert_eq!(state(), (1, "old".into()));
    drop(written(&path, "abandoned"));
    assert_eq!(state(), (1, "old".into()));
    written(&path, "new").commit().unwrap();
    assert_eq!(state(), (1, "new".into()));
    unwritten.commit().unwrap();
    assert_eq!(state(), (1, "".into()));
}

#[test]
fn a_bad_path_is_refused_at_once_and_by_name() {
    let directory = tempfile::tempdir().unwrap();
    for name in ["missing/model", "missing/", ".", &"long".repeat(100)] {
        let path = directory.path().join(name);
        let message = OutputFile::create(&path).err().expect(name).to_string();
        assert!(message.starts_with(&format!("cannot write {}: ", path.display())), "{message}");
    }
}

#[test]
fn a_failed_write_cannot_be_committed() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("model");
    let mut output = OutputFile::create(&path).unwrap();
    fs::remove_dir(&directory).unwrap();
    assert!(output.write_all(b"lost").is_err());
    fs::create_dir(&directory).unwrap();
    assert!(output.commit().is_err());
    assert!(!path.exists());
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let directory = tempfile::tempdir().unwrap();
    let [link, target, plain] = ["link", "target", "plain"].map(|name| directory.path().join(name));
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    symlink("target", &link).unwrap();

    written(&link, "first").commit().unwrap();
    assert_eq!(mode(&target), mode(&plain));
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    written(&link, "second").commit().unwrap();
    assert_eq!(mode(&target), 0o640);
    assert_eq!(fs::read_to_string(&target).unwrap(), "second");
    assert!(link.is_symlink());
}

#[cfg(unix)]
#[test]
fn pipes_are_written_directly() {
    use std::os::fd::AsRawFd;

    let (reader, writer) = std::io::pipe().unwrap();
    written(Path::new(&format!("/dev/fd/{}", writer.as_raw_fd())), "through").commit().unwrap();
    drop(writer);
    assert_eq!(std::io::read_to_string(reader).unwrap(), "through");

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("fifo");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    let reader = std::thread::spawn({
        let path = path.clone();
        move || fs::read_to_string(path).unwrap()
    });
    written(&path, "named").commit().unwrap();
    assert!(!path.is_file());
    assert_eq!(reader.join().unwrap(), "named");
}
