//! Alignment scores, and stopping among very long strings.

use std::time::Duration;

use mercer::{Examples, Labels, Runtime, Svm, gram};

/// Comparing them all would take minutes.
#[test]
fn the_longest_strings_stop_at_a_time_limit_or_an_interruption() {
    let rows = Examples::strings(["AC", "CA", "AD", "DA"].map(|pair| pair.repeat(50_000))).unwrap();
    let labels = Labels::classes([0, 0, 1, 1]).unwrap();
    let svm = Svm::classifier(1.0).kernel("smith_waterman".parse().unwrap());
    let hurried = Runtime::default().time_limit(Duration::ZERO);
    assert!(svm.fit(&rows, &labels, &hurried).unwrap().warnings()[0].to_string().contains("time"));
    let stopped = Runtime::default().monitor(|_| std::ops::ControlFlow::Break(()));
    assert!(matches!(svm.fit(&rows, &labels, &stopped), Err(mercer::Error::Interrupted)));
}

#[test]
fn a_gap_is_one_run_and_every_letter_is_an_amino_acid() {
    let score = |kernel: &str, pair: [&str; 2]| {
        let rows = Examples::strings(pair).unwrap();
        gram(&kernel.parse().unwrap(), &rows, &rows, &Runtime::default()).unwrap()[1]
    };
    let cheap = |same| format!("smith_waterman(match={same}, mismatch=-40, open=1, extend=4)");
    assert_eq!(score(&cheap(5.0), ["aacc", "aaxxcc"]), 15.0);
    assert_eq!(score(&cheap(500.25), ["aacc", "aaxxcc"]), 1996.0);
    assert_eq!(score("smith_waterman", ["JUO", "lck"]), 3.0 + 9.0 + 5.0);
}
