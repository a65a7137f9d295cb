use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Base, Kernel, Node, Selector};

fn parse(text: &str) -> Kernel {
    text.parse().unwrap_or_else(|error| panic!("{error}"))
}

fn refusal(text: &str) -> String {
    text.parse::<Kernel>().expect_err(text).to_string()
}

#[test]
fn operators_bind_as_in_arithmetic() {
    let squared = Node::Power(Node::Base(Base::Cosine).into(), 2);
    let sum = Node::Sum(Node::Base(Base::Linear).into(), Node::Scale(squared.into(), 3.0).into());
    assert_eq!(parse("linear + 3 * cosine^2 - 1").root, Node::Shift(sum.into(), -1.0));
}

#[test]
fn what_people_type_prints_in_one_form() {
    for (typed, printed) in [
        (" RBF ( ) ", "rbf"),
        ("rbf(sigma=2)", "rbf(gamma=0.125)"),
        ("rbf(gamma = 2^-7)", "rbf(gamma=0.0078125)"),
        ("rbf(gamma=1e-3,)", "rbf(gamma=0.001)"),
        ("laplacian(gamma=1/4)", "laplacian(gamma=0.25)"),
        ("chi2(gamma=.00000001)", "chi2(gamma=1e-8)"),
        ("polynomial(coef0=-2^2, degree=3.0)", "poly(degree=3, coef0=-4)"),
        ("1 + linear", "linear + 1"),
        ("1 - linear", "-1 * linear + 1"),
        ("linear * 2", "2 * linear"),
        ("linear / 4 - 2", "0.25 * linear - 2"),
        ("((linear + 1))**2", "(linear + 1)^2"),
        ("linear^2^3", "linear^8"),
        ("-cosine^2", "-1 * cosine^2"),
        ("exp(normalize(tanimoto*(sigmoid)))", "exp(normalize(tanimoto * sigmoid))"),
        ("(precomputed)", "precomputed"),
        (
            "rbf[ age,0, Body Mass (g), 'it''s', \"7\",]",
            r#"rbf[age, 0, "Body Mass (g)", "it's", "7"]"#,
        ),
        ("2*(edit+spectrum(k=2))[name]^2", "2 * (edit + spectrum(k=2))[name]^2"),
        ("smith_waterman(open=5, matrix=BLOSUM62)", "smith_waterman(matrix=blosum62, open=5)"),
        ("smith_waterman(mismatch=-3,match=2)", "smith_waterman(match=2, mismatch=-3)"),
        ("dtw(window=1/10, gamma=2)", "dtw(gamma=2, window=0.1)"),
    ] {
        assert_eq!(parse(typed).to_string(), printed, "{typed}");
    }
}

#[test]
fn lengths_stand_for_an_omitted_gamma_and_print_back() {
    for (typed, printed) in [
        ("rbf(lengths=[1/2, 3,])", "rbf(gamma=0.5, lengths=[0.5, 3])"),
        ("matern(lengths=[2], nu=1.5)[a]^2", "matern(nu=1.5, gamma=1, lengths=[2])[a]^2"),
        ("laplacian(lengths=[1e-9, 1], gamma=3)", "laplacian(gamma=3, lengths=[1e-9, 1])"),
    ] {
        assert_eq!(parse(typed).to_string(), printed);
        assert_eq!(parse(printed), parse(typed));
    }
    for (text, cause) in [
        ("rbf(lengths=[1, 0])", "above 0"),
        ("rbf(lengths=2)", "a list of lengths"),
        ("rbf(lengths=[1], lengths=[2])", "twice"),
        ("chi2(lengths=[1])", "a parameter of chi2"),
        ("matern(nu=2)", "0.5, 1.5 or 2.5"),
    ] {
        assert!(refusal(text).contains(cause), "{}", refusal(text));
    }
}

#[test]
fn errors_give_the_cause_and_the_position() {
    for (text, position, cause) in [
        ("", 1, "expected a kernel or a number but found the end"),
        ("2 + 2", 1, "only a number"),
        ("rbf +\u{a0}gauss", 7, "unknown name `gauss`; the kernels are linear, poly, rbf"),
        ("rbf(gamma=-1)", 11, "gamma must be a finite number, 0 or more, not -1"),
        ("rbf(gamma=1e999)", 11, "not finite"),
        ("rbf(gamma=nan)", 11, "expected a number for gamma"),
        ("rbf(gamma=2*linear)", 11, "not a kernel"),
        ("rbf(gamma=0,5)", 13, "a parameter of rbf (gamma=, sigma=, lengths=) but found `5`"),
        ("rbf(gamma=1.2.3)", 11, "`1.2.3` is not a number"),
        ("rbf(gamma=1", 12, "expected `,` or `)`"),
        ("rbf(degree=2)", 5, "found `degree`"),
        ("rbf(sigma=0)", 11, "sigma must be more than 0"),
        ("rbf(sigma=1e-200)", 11, "too small"),
        ("rbf(gamma=1, sigma=1)", 14, "one of gamma and sigma"),
        ("poly(coef0=1, coef0=1)", 15, "coef0 is given twice"),
        ("poly(degree=2.5)", 13, "whole number"),
        ("linear(gamma=1)", 8, "linear has no parameters"),
        ("linear^-1", 7, "whole number"),
        ("2^linear", 2, "exp(K)"),
        ("linear / 0", 8, "division by zero"),
        ("linear / 1e-320", 8, "not finite"),
        ("1 / linear", 3, "divisor"),
        ("2 rbf", 3, "expected an operator"),
        ("normalize(2)", 1, "takes a kernel"),
        ("rbf * precomputed", 7, "does not go with other kernels"),
        ("normalize(precomputed_distance)", 11, "does not go with"),
        ("rbf[]", 5, "expected a column's name or number"),
        ("rbf[a, b, a]", 11, "listed twice"),
        ("rbf[-1]", 5, "numbered from 0"),
        ("rbf['a]", 5, "not closed"),
        ("2[a]", 2, "not a number"),
        ("spectrum(k=0)", 12, "k must be a whole number from 1"),
        ("dtw(window=10)", 12, "a share of the length"),
        ("smith_waterman(matrix=pam250)", 23, "blosum62"),
        ("smith_waterman(mismatch=3)", 25, "0 or less"),
        ("smith_waterman(match=2, matrix=blosum62)", 32, "not both"),
    ] {
        let message = refusal(text);
        let place = format!("`{text}` at position {position}:");
        assert!(message.contains(&place) && message.contains(cause), "{message}");
    }
}

#[test]
fn limits_are_exact_and_far_past_them_is_refused_briefly() {
    let chain = |terms| vec!["rbf"; terms].join("+");
    let groups = |count| vec![format!("({})", chain(16)); count].join("+");
    let powers = format!("{}poly(coef0=-1){}", "(".repeat(63), ")^2".repeat(63));
    for allowed in [chain(64), groups(16), powers] {
        let kernel = parse(&allowed);
        assert_eq!(parse(&kernel.to_string()), kernel);
    }
    assert!(refusal(&chain(65)).contains("64 operations deep"));
    assert!(refusal(&(groups(16) + "+rbf")).contains("256 base kernels"));
    for piece in ["(", "-", "exp(", "2^", "rbf+", "rbf(gamma=("] {
        let message = refusal(&piece.repeat(100_000));
        assert!(message.contains("64 operations deep") && message.len() < 300, "{message}");
    }
}

#[test]
fn psd_is_claimed_only_where_it_is_certain() {
    for text in ["poly", "poly(coef0=1)", "exp(2 * chi2 + 1) * normalize(tanimoto^2)", "sigmoid^0"]
    {
        assert!(parse(text).is_psd(), "{text}");
    }
    for text in ["poly(coef0=-1)", "rbf - 1", "-rbf", "rbf - linear", "sigmoid^2", "precomputed"] {
        assert!(!parse(text).is_psd(), "{text}");
    }
}

#[test]
fn defaults_fill_only_what_is_omitted() {
    let kernel = parse("rbf(gamma=1) * exp(poly(degree=2) + poly(coef0=5)) + linear");
    assert!(kernel.omits_gamma());
    let kernel = kernel.or_gamma(0.5).unwrap().or_degree(3).unwrap().or_coef0(4.0).unwrap();
    let polynomials = "poly(degree=2, gamma=0.5, coef0=4) + poly(degree=3, gamma=0.5, coef0=5)";
    assert_eq!(kernel.to_string(), format!("rbf(gamma=1) * exp({polynomials}) + linear"));
    assert!(!kernel.omits_gamma());
    for gamma in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(Kernel::default().or_gamma(gamma).is_err());
    }
    assert!(Kernel::default().or_coef0(f64::NAN).is_err());
}

#[test]
fn serde_uses_the_expression() {
    let kernel = parse("rbf(gamma=0.1) + 1");
    assert_eq!(serde_json::to_string(&kernel).unwrap(), r#""rbf(gamma=0.1) + 1""#);
    assert_eq!(serde_json::from_str::<Kernel>(r#""rbf(gamma=0.1) + 1""#).unwrap(), kernel);
    assert!(serde_json::from_str::<Kernel>(r#""rbf(""#).is_err());
}

fn random_number(rng: &mut ChaCha8Rng) -> f64 {
    let any = f64::from_bits(rng.random_range(0..f64::INFINITY.to_bits()));
    let size = [any, rng.random(), 0.0, 1.0][rng.random_range(0..4)];
    if rng.random() { size } else { -size }
}

fn random_tree(rng: &mut ChaCha8Rng, depth: usize) -> Box<Node> {
    Box::new(match rng.random_range(0..if depth == 0 { 1 } else { 9 }) {
        0 => {
            let mut leaf = Node::Base(Base::ALL[rng.random_range(0..Base::ALL.len() - 2)]);
            if rng.random() {
                leaf.fill(Base::gamma, random_number(rng).abs());
            }
            if rng.random() {
                leaf.fill(Base::degree, rng.random());
                leaf.fill(Base::coef0, random_number(rng));
            }
            leaf
        }
        1 => Node::Shift(random_tree(rng, depth - 1), random_number(rng)),
        2 => Node::Scale(random_tree(rng, depth - 1), random_number(rng)),
        3 => Node::Sum(random_tree(rng, depth - 1), random_tree(rng, depth - 1)),
        4 => Node::Product(random_tree(rng, depth - 1), random_tree(rng, depth - 1)),
        5 => Node::Power(random_tree(rng, depth - 1), rng.random_range(0..5)),
        6 => Node::Exp(random_tree(rng, depth - 1)),
        7 => {
            let name = ["a", "1", "é \"x\",]", ""][rng.random_range(0..4)].into();
            let columns = vec![Selector::Name(name), Selector::Number(rng.random())];
            Node::Columns(random_tree(rng, depth - 1), columns)
        }
        _ => Node::Normalize(random_tree(rng, depth - 1)),
    })
}

#[test]
fn any_tree_prints_and_parses_back_with_no_spare_parentheses() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..2000 {
        let kernel = Kernel::of(*random_tree(&mut rng, 5));
        let text = kernel.to_string();
        // Debug tells 0 from -0, which == does not.
        assert_eq!(format!("{:?}", parse(&text)), format!("{kernel:?}"), "{text}");
        let mut opened = Vec::new();
        for (at, symbol) in text.match_indices(['(', ')']) {
            if symbol == "(" {
                opened.push(at);
            } else {
                let open = opened.pop().unwrap();
                let bare = [&text[..open], &text[open + 1..at], &text[at + 1..]].join(" ");
                assert_ne!(bare.parse().as_ref(), Ok(&kernel), "{text}");
            }
        }
    }
}

#[test]
fn any_text_is_refused_or_prints_back() {
    let pieces: Vec<&str> =
        "rbf|poly(|exp(|gamma=|degree=|(|)|)|+|-|*|/|^|,|2|.5|e|1e308|é|[|]|'| "
            .split('|')
            .collect();
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let mut accepted = 0;
    for _ in 0..100_000 {
        let length = rng.random_range(1..8);
        let text: String = (0..length).map(|_| pieces[rng.random_range(0..pieces.len())]).collect();
        match text.parse::<Kernel>() {
            Ok(kernel) => {
                accepted += 1;
                assert_eq!(parse(&kernel.to_string()), kernel, "{text}");
            }
            Err(error) => assert!(error.position().unwrap() <= text.chars().count() + 1),
        }
    }
    assert!(accepted > 100);
}
