use fastrand::Rng;

use super::parse::*;
use super::source::Source;
use crate::base::error::Error;
use crate::base::status::*;

fn kernels(source: &str) -> Vec<Signature> {
    Source::parse(source.as_bytes(), "test.c", Default::default())
        .unwrap_or_else(|error| panic!("{error}\n{source}"))
        .kernels
}

fn refusal(source: &str) -> Error {
    Source::parse(source.as_bytes(), "test.c", Default::default()).err().expect("a refusal")
}

const NUMBERS: [(&[&str], ScalarType); 7] = [
    (&["double"], ScalarType { name: "double", class: Class::Float, bytes: 8 }),
    (&["float"], ScalarType { name: "float", class: Class::Float, bytes: 4 }),
    (&["int", "signed", "signed int", "int32_t"], ScalarType { name: "int", class: Class::Signed, bytes: 4 }),
    (
        &["long", "long int", "int long", "int64_t", "ptrdiff_t"],
        ScalarType { name: "long", class: Class::Signed, bytes: 8 },
    ),
    (
        &["unsigned long", "long unsigned int", "size_t"],
        ScalarType { name: "unsigned long", class: Class::Unsigned, bytes: 8 },
    ),
    (&["long long", "long int long"], ScalarType { name: "long long", class: Class::Signed, bytes: 8 }),
    (&["unsigned char", "uint8_t"], ScalarType { name: "unsigned char", class: Class::Unsigned, bytes: 1 }),
];

/// A parameter in one of its many spellings, the definitions that it needs, and what it means.
fn random_parameter(random: &mut Rng, at: usize) -> (String, String, Role) {
    let (spellings, scalar) = NUMBERS[random.usize(..NUMBERS.len())];
    let plain = random.choice(spellings).unwrap();
    let (definitions, base) = match random.usize(..6) {
        0 => (format!("typedef {plain} first{at}, *pointer{at};\ntypedef first{at} t{at};\n"), format!("t{at}")),
        1 => (format!("#define T{at} \\\n {plain}\n"), format!("T{at}")),
        2 => (format!("#define SAME{at}(...) __VA_ARGS__\n"), format!("SAME{at} ( {plain} )")),
        3 => (
            format!(
                "#if defined(NO) || 2 * 3 < 5\ntypedef short t{at};\n#elif !0\ntypedef {plain} t{at};\n#else\nx\n#endif\n"
            ),
            format!("t{at}"),
        ),
        _ => (String::new(), plain.to_string()),
    };
    let array = |writes| Role::Array { element: Some(scalar), flat: true, writes };
    let (declaration, role) = match random.usize(..8) {
        0 => (format!("{base} p{at}"), Role::Value(scalar)),
        1 => (format!("const {base} p{at}"), Role::Value(scalar)),
        2 => (format!("{base} * const restrict p{at}"), array(true)),
        3 => (format!("{base} const * __restrict__ p{at}"), array(false)),
        4 => (format!("const {base} p{at} [ ]"), array(false)),
        5 => (format!("{base} ( * p{at} ) [ 3 ]"), Role::Array { element: Some(scalar), flat: false, writes: true }),
        6 if scalar.bytes >= 4 => {
            (format!("FERRY_MAX {base} * p{at}"), Role::Reduction { kind: Reduction::Max, scalar, len: 1, flat: true })
        }
        _ => (format!("{base} * p{at}"), array(true)),
    };
    (definitions, declaration, role)
}

#[test]
fn spelling_makes_no_difference() {
    let gaps =
        [" ", "\t", "\n", "\r\n", " \\\n", "/* , ) FERRY_KERNEL void no( */", " // double *x, \"\r\n", " /*/ */ "];
    let mut random = Rng::with_seed(5);
    for _ in 0..2000 {
        let parameters: Vec<_> = (0..random.usize(..8)).map(|at| random_parameter(&mut random, at)).collect();
        let indices = random.usize(1..=3);
        let mut words =
            "FERRY_KERNEL void k ( ferry_index i".to_owned() + &" , const ferry_index j".repeat(indices - 1);
        parameters.iter().for_each(|(_, declaration, _)| words += &format!(" , {declaration}"));
        let spaced: String = words.split(' ').flat_map(|word| [word, random.choice(gaps).unwrap()]).collect();
        let definitions: String = parameters.iter().map(|(definitions, _, _)| definitions.as_str()).collect();

        let found = kernels(&format!("{definitions}static char f(void) {{ return '}}'; }}\n{spaced}) {{ \"{{\"; }}"));
        let expected = parameters.iter().enumerate().map(|(at, &(_, _, role))| (format!("p{at}"), role));
        assert_eq!((found.len(), found[0].name.as_str(), found[0].rank), (1, "k", indices));
        assert_eq!(
            found[0].parameters.iter().map(|it| (it.name.clone(), it.role)).collect::<Vec<_>>(),
            expected.collect::<Vec<_>>()
        );
    }
}

#[test]
fn any_text_gets_an_answer() {
    let pieces = "FERRY_KERNEL void k ferry_index i double * ( ) [ ] { } , ; typedef struct enum \n \n #define #if #elif #endif \
                  #include M M( ## # defined ... \" ' \\ /* */ // é 0x 1 ? : __attribute__ FERRY_SUM const";
    let pieces: Vec<_> = pieces.split(' ').collect();
    let (mut random, mut accepted) = (Rng::with_seed(6), 0);
    for _ in 0..30_000 {
        let mut words =
            vec!["FERRY_KERNEL", "void", "k", "(", "ferry_index", "i", ",", "double", "*", "a", ")", "{", "}"];
        (0..random.usize(..12))
            .for_each(|_| words.insert(random.usize(..=words.len()), random.choice(&pieces).unwrap()));
        match Source::parse(words.join(if random.bool() { " " } else { "\n" }).as_bytes(), "test.c", Default::default())
        {
            Ok(_) => accepted += 1,
            Err(error) => assert!(error.message().starts_with("test.c") && error.status() == FERRY_ERROR_COMPILE),
        }
    }
    assert!(accepted > 1000);
}

#[test]
fn macros_can_write_kernels() {
    let found = kernels(
        "#define SCALE(T) FERRY_KERNEL void scale_##T(ferry_index i, T *a) { a[i] *= 2; }\nSCALE(float)\nSCALE(double)",
    );
    assert_eq!(found.iter().map(|kernel| kernel.name.as_str()).collect::<Vec<_>>(), ["scale_float", "scale_double"]);
}

#[test]
fn runaway_macros_are_refused() {
    let doubling: String = (0..60).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
    assert_eq!(refusal(&format!("{doubling}M60")).status(), FERRY_ERROR_LIMIT);
    assert_eq!(
        refusal(&format!("#define F(x) x\n{}1{}", "F(".repeat(5000), ")".repeat(5000))).status(),
        FERRY_ERROR_LIMIT
    );
    assert_eq!(refusal(&format!("#if {}\n#endif", "(".repeat(100_000))).status(), FERRY_ERROR_COMPILE);
}

#[test]
fn problems_have_the_line_and_the_parameter() {
    let error =
        refusal("struct s { int a; };\r\n\r\nFERRY_KERNEL void k(ferry_index i,\r\n FERRY_SUM struct s *whole) {}");
    assert!(error.message().starts_with("test.c:4: parameter whole"), "{error}");
}

#[test]
fn a_reduction_without_a_length_is_one_number() {
    let kernel =
        |parameter: &str, body: &str| format!("FERRY_KERNEL void k(ferry_index i, FERRY_SUM {parameter}) {{ {body} }}");
    for (parameter, body) in [("double *f", "f[1] += 2;"), ("double *f", "f[0 + i] += 2;")] {
        assert!(refusal(&kernel(parameter, body)).message().contains("parameter f is a reduction, which holds one"));
    }
    assert_eq!(kernels(&kernel("double *f", "f[0] += atom.f[1] + next->f[2];")).len(), 1);
}

#[test]
fn only_constants_stand_outside_functions() {
    let with = |statement: &str| format!("FERRY_KERNEL void k(ferry_index i) {{}}\n{statement}");
    for variable in ["double beta = sqrt(2);", "static int count[3];", "struct s origin = {0};"] {
        assert!(refusal(&with(variable)).message().starts_with("test.c:2: a variable outside"), "{variable}");
    }
    for other in
        ["static const double t[] = {1};", "enum { A = 1 };", "struct s { int a; };", "struct s;", "int f(int);", ";"]
    {
        assert_eq!(kernels(&with(other)).len(), 1, "{other}");
    }
}

#[test]
fn unseen_spacing_makes_no_difference() {
    let clean = "#define REAL \\\n double\nFERRY_KERNEL void f(ferry_index i, REAL *a) {}\n";
    let pasted = "\u{feff}#define REAL \\ \t\r\n\u{a0}double\rFERRY_KERNEL\u{a0}void f(ferry_index\u{2009}i,\u{200b} REAL *a) {}\n";
    assert_eq!(Source::parse(pasted.as_bytes(), "test.c", Default::default()).unwrap().text, clean);
    assert_eq!(kernels(pasted), kernels(clean));
}
