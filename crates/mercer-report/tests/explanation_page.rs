//! A model's page, from Rust.

use mercer::explain::Explainer;
use mercer::{Examples, Labels, Result, Runtime, Svm};
use mercer_report::html::ExplanationPage;

#[test]
fn the_score_is_of_every_labelled_row() -> Result<()> {
    let (rows, runtime) = (Examples::dense(vec![0.0, 1.0, 2.0, 8.0, 9.0], 1)?, Runtime::default());
    let labels = Labels::classes(["low", "low", "low", "high", "high"])?;
    let model = Svm::classifier(10.0).fit(&rows, &labels, &runtime)?;
    let explanation = Explainer::new(&model).explain(&rows.select(&[4])?, &runtime)?;

    let labels = labels.weighted([1.0, 1.0, 1.0, 1.0, 0.0])?;
    let page = ExplanationPage::new(&model, &rows, &explanation).labels(&labels);
    assert!(page.html(&runtime).is_err());
    let html = page.explained(&[4]).html(&runtime)?;
    assert!(html.contains("right on 100.0% of 4 rows, and a constant guess on 75.0%"));
    assert!(html.contains("<b>Row 4</b>: predicted high <"));
    Ok(())
}
