//! Damaged sources and precompiled files get an answer: no panic, and no growth past the limits.
//!
//! `TEST_FUZZ_ROUNDS` makes a run longer, and `TEST_FUZZ_SEED` another.

use fastrand::Rng;
use sha2::{Digest, Sha256};

use super::precompiled;
use crate::base::error::{Result, error};
use crate::base::status::*;
use crate::language::check::Dialect;
use crate::language::generate;
use crate::language::source::Source;
use crate::language::translate::Translation;

const PIECES: &str = "FERRY_KERNEL FERRY_SUM void ferry_index double long _Bool const static typedef struct union enum auto \
    * & ( ) [ ] { } , ; = . -> ? : ++ - ... sizeof _Generic _Alignas __typeof__ __attribute__ offsetof goto case for else return \
    \n \n#define \n#if \n#elif \n#else \n#endif \n#line \n#pragma _Pragma __VA_OPT__ ## # defined extern \"C\" \" ' \\ /* */ // é \
    0 1 -1 0x 1e999 0x1p-9999 18446744073709551615 4611686018427387904 'ab' L\"w\" min abs ferry_atomic_add x i \
    FERRY_TEAM_KERNEL FERRY_TEAM_FOR FERRY_SHARED ferry_team_sum ferry_team_barrier ferry_team_broadcast [n] n += _Complex I \
    \n#include<complex.h>\n break";

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

fn corpus() -> Vec<String> {
    // The few sources with teams, shapes and complex numbers count three times.
    let folder = |name| std::fs::read_dir(format!("{}/c-tests/data/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let files = ["kernels", "features", "features", "features"].into_iter().flat_map(folder);
    let mut sources: Vec<_> = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    sources.sort();
    sources
}

/// Everything but the compiler, which here refuses the first text that it is given.
fn read(text: &str) -> Result<()> {
    let source = Source::parse(text.as_bytes(), "test.c", Default::default())?;
    for dialect in [Dialect::Cpu, Dialect::CheckedCpu, Dialect::Gpu] {
        let is_first = std::cell::Cell::new(true);
        Translation::new(&source, dialect)?.compile(|user| {
            let code = if dialect == Dialect::Gpu {
                generate::for_gpu(user, "")
            } else {
                generate::for_cpu(user, 0..user.kernels.len())
            };
            assert!(code.len() < 128 << 20);
            if is_first.replace(false) { Err(error!(FERRY_ERROR_COMPILE, "test.c:1: no")) } else { Ok(Vec::new()) }
        })?;
    }
    assert_eq!(borsh::from_slice(&borsh::to_vec(&source.kernels).unwrap()).ok(), Some(source.kernels));
    Ok(())
}

fn mutate(random: &mut Rng, source: &str) -> String {
    let pieces: Vec<_> = PIECES.split(' ').collect();
    let mut words: Vec<_> = source.split_inclusive(|it: char| !it.is_alphanumeric() && it != '_').collect();
    for _ in 0..random.usize(1..5) {
        let (at, other) = (random.usize(..words.len()), random.usize(..words.len()));
        let run = |from: usize, len: usize| from..words.len().min(from + len);
        match random.u8(..4) {
            0 => drop(words.drain(run(at, random.usize(1..4)))),
            1 => drop(words.splice(at..at, Vec::from(&words[run(other, random.usize(1..12))]))),
            2 => words.swap(at, other),
            _ => drop(words.splice(at..at, [" ", pieces[random.usize(..pieces.len())], " "])),
        }
    }
    words.concat()
}

#[test]
fn damaged_sources_get_an_answer() {
    let (mut random, corpus, rounds) =
        (Rng::with_seed(setting("TEST_FUZZ_SEED", 1)), corpus(), setting("TEST_FUZZ_ROUNDS", 1500));
    let mut accepted = 0;
    for _ in 0..rounds {
        let source = random.choice(&corpus).unwrap();
        let text = mutate(&mut random, source);
        match std::panic::catch_unwind(|| read(&text)).unwrap_or_else(|_| panic!("on this source:\n{text}")) {
            Ok(()) => accepted += 1,
            Err(error) => {
                assert!([FERRY_ERROR_COMPILE, FERRY_ERROR_LIMIT].contains(&error.status()), "{error}\n{text}")
            }
        }
    }
    assert!(accepted > rounds / 4);
}

#[test]
fn what_nests_or_grows_without_end_is_refused() {
    let kernel = |body: String| format!("FERRY_KERNEL void k(ferry_index i, double *a) {{ {body} }}");
    let chain =
        |first: &str, link: &dyn Fn(usize) -> String| first.to_owned() + &(0..9000).map(link).collect::<String>();
    let bodies = [
        "!".repeat(50_000) + "i;",
        "i = ".repeat(50_000) + "0;",
        "(double)".repeat(50_000) + "i;",
        "if (i) ".repeat(50_000) + ";",
        "if (i); else ".repeat(50_000) + ";",
        "i ? 1 : ".repeat(50_000) + "0;",
        "sizeof ".repeat(50_000) + "i;",
        "a".to_owned() + &"[0]".repeat(50_000) + ";",
        "double ".to_owned() + &"*".repeat(50_000) + "p;",
        "double p".to_owned() + &"[1]".repeat(50_000) + ";",
        "double sparse[] = {[4000000000] = 1};".to_owned(),
        chain("typedef int t0;", &|n| format!("typedef t{n} t{}(t{n} *, t{n} *);", n + 1)),
        chain("struct s0 { int a; };", &|n| format!("struct s{} {{ struct s{n} a, b; }};", n + 1)),
        chain("\n#define Q(x) #x\n#define S(x) Q(x)\n#define M0 \"\"\n", &|n| format!("#define M{} S(M{n})\n", n + 1))
            + "M60;",
    ];
    for body in bodies {
        assert_eq!(
            read(&kernel(body.clone())).map_err(|error| error.status()),
            Err(FERRY_ERROR_LIMIT),
            "{}",
            &body[..30]
        );
    }
    let calls = chain("int f0(void) { return 1; }", &|n| format!("int f{}(void) {{ return f{n}() + f{n}(); }}", n + 1));
    read(&(calls + &kernel("a[i] = f9000();".into()))).unwrap();
}

#[test]
fn damaged_files_with_a_right_checksum_get_an_answer() {
    let mut random = Rng::with_seed(setting("TEST_FUZZ_SEED", 1));
    for file in
        [&include_bytes!("../../tests/data/format1.ferry")[..], include_bytes!("../../tests/data/format2.ferry")]
    {
        let (head, whole, mut refused) = (&file[..12], &file[44..], 0);
        for _ in 0..setting("TEST_FUZZ_ROUNDS", 1500) {
            let mut body =
                whole[..if random.u8(..8) == 0 { random.usize(..whole.len()) } else { whole.len() }].to_vec();
            for _ in 0..random.usize(1..4) {
                // The code is in the middle, between the name, the text and the signatures.
                let at = if random.bool() { random.usize(..700) } else { whole.len() - random.usize(1..700) };
                body.get_mut(at).into_iter().for_each(|byte| *byte = random.u8(..));
            }
            refused +=
                u64::from(precompiled::open(&[head, &Sha256::digest(&body), &body].concat(), "test.ferry").is_err());
        }
        assert!(refused > 0);
    }
}
