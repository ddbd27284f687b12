//! Files as other tools and people write them.

use cogflow_bayes::Format;

const VARIABLES: &str = "variable a { type discrete [ 2 ] { yes, no }; }
variable b { type discrete[2] { <5, >=5 }; property position = (1, 2); }
";
const PRIOR: &str = "probability ( a ) { table 0.2, 0.8; }\n";

fn bif_error(tables: &str) -> String {
    let text = format!("{VARIABLES}{tables}");
    Format::Bif.parse(&text).unwrap_err().to_string()
}

#[test]
fn every_spelling_of_a_bif_table_means_the_same() {
    for table in [
        "probability ( b | a ) { (no) 0.3, 0.7; (yes) 0.9, 0.1; }",
        "probability ( b | a ) { default 0.3 0.7; /* odd one out */ (yes) .9 1e-1; }",
        "probability ( \"b\" \"a\" ) { // own state slowest\r\n table 0.9 0.3 0.1 0.7 ; }",
    ] {
        let network = Format::Bif.parse(&format!("\u{feff}{VARIABLES}{PRIOR}{table}"));
        assert_eq!(network.unwrap().nodes()[1].table, [0.9, 0.1, 0.3, 0.7]);
    }
}

#[test]
fn a_net_file_may_hold_comments_and_an_editors_properties() {
    let text = r#"net { engine = "a } in a string"; }
        discrete node a { label = "say \"hi\"; 50%"; states = ("Not so" "So"); position = (0 -9); }
        potential (a) { data = (0.25 % the first
            0.75); }"#;
    let network = Format::Hugin.parse(text).unwrap();
    assert_eq!(network.nodes()[0].states, ["Not so", "So"]);
    assert_eq!(network.nodes()[0].table, [0.25, 0.75]);
}

#[test]
fn a_bad_table_is_named() {
    for (rows, message) in [
        (
            "(yes) 0.9, 0.2; (no) 0.3, 0.7;",
            "row for (yes) that sums to 1.1",
        ),
        ("(yes) 1.1, -0.1; (no) 0.3, 0.7;", "no probability"),
        ("(yes) 0.9, 0.1;", "has no row for (no)"),
        ("(yes) 1;", "line 4: expected 2 probabilities, found 1"),
        ("(yes) 1, 0; (yes) 1, 0;", "given twice"),
        ("(maybe) 1, 0;", "no state \"maybe\""),
        ("(yes) NaN, 1;", "expected a number"),
        (
            "/* (yes) 1, 0;",
            "line 4: this quote or comment is never closed",
        ),
    ] {
        let error = bif_error(&format!("{PRIOR}probability ( b | a ) {{ {rows} }}"));
        assert!(error.contains(message), "{error}");
    }
    assert!(bif_error(PRIOR).contains("\"b\" has no probability table"));
}

#[test]
fn a_cycle_is_spelled_out() {
    let error = bif_error(
        "probability ( a | b ) { default 1, 0; } probability ( b | a ) { default 1, 0; }",
    );
    assert!(error.contains("a -> b -> a"), "{error}");
}

#[test]
fn continuous_nodes_are_refused() {
    let error = Format::Hugin
        .parse("net {}\ncontinuous node x {}")
        .unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("line 2: expected `net`, a discrete `node`")
    );
}
