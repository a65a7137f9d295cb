//! A learner as a value: written, read, and kept in its model.

use mercer::internal::{Kind, Specification};
use mercer::{
    Examples, Labels, LandmarkSvm, Landmarks, Learner, LinearSvm, Model, Runtime, Scaling, Svm,
    Task,
};

fn rows() -> Examples<'static> {
    Examples::dense(Vec::from_iter((0..60).map(|at| f64::from(at * at % 23))), 2).unwrap()
}

fn labels(task: Task) -> Labels {
    match task {
        Task::Classification => Labels::classes((0..30).map(|row| row % 3)).unwrap().balanced(),
        Task::Regression => Labels::values(Vec::from_iter((0..30).map(f64::from))).unwrap(),
        _ => Labels::none(30),
    }
}

fn learners() -> Vec<Learner> {
    let mut learners: Vec<Learner> = Kind::all().into_iter().map(Kind::default_learner).collect();
    learners.extend([
        Svm::classifier(0.1).shrinking(false).max_iterations(7).into(),
        LinearSvm::classifier(2.0).crammer_singer(true).intercept_scaling(0.0).into(),
        LandmarkSvm::regressor(1.0, 0.5).landmarks(Landmarks::Rows(vec![3, 5, 8])).into(),
        LandmarkSvm::classifier(1.0).landmarks(Landmarks::WithReplacement(5)).into(),
    ]);
    learners
}

#[test]
fn a_learner_is_read_as_it_was_written() {
    for learner in learners().into_iter().chain([Svm::classifier(f64::INFINITY).into()]) {
        let read: Learner =
            serde_json::from_str(&serde_json::to_string(&learner).unwrap()).unwrap();
        assert_eq!(format!("{read:?}"), format!("{learner:?}"));
    }
}

#[test]
fn each_kind_builds_a_learner_of_its_own_name_and_task() {
    for kind in Kind::all() {
        let learner = kind.default_learner();
        assert_eq!((learner.name(), learner.task()), (kind.name, kind.task));
    }
}

#[test]
fn a_parameter_that_the_learner_lacks_is_refused() {
    let text =
        r#"{"name": "svc", "task": "classification", "kernel": "rbf", "parameters": {"nu": 1}}"#;
    let error = serde_json::from_str::<Learner>(text).unwrap_err().to_string();
    assert!(error.contains("svc has no parameter \"nu\""), "{error}");
}

#[test]
fn a_models_file_makes_the_same_model_again() {
    for learner in learners() {
        let labels = labels(learner.task());
        let fit = |learner: &Learner, seed| {
            let runtime = Runtime::default().seed(seed);
            learner.fit_prepared(Scaling::Standard, &rows(), &labels, &runtime).unwrap().to_bytes()
        };
        let file = fit(&learner, 11);
        let model = Model::from_bytes(&file).unwrap();
        let kept = Learner::of_model(&model).unwrap();
        assert!(fit(&kept, model.seed().unwrap()) == file, "{learner:?}");
        assert_eq!(Specification::from(kept), learner.into());
    }
}

#[test]
fn a_libsvm_model_calls_a_score_of_zero_an_outlier() {
    let text = "svm_type one_class\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 2\nSV\n1 1:1\n";
    let (model, runtime) = (Model::from_libsvm(text).unwrap(), Runtime::default());
    let new = Examples::dense(vec![1.0, 2.0, 3.0], 1).unwrap();
    assert_eq!(model.predict_values(&new, &runtime).unwrap(), [-1.0, -1.0, 1.0]);
}
