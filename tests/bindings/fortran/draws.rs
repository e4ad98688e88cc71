//! `ferry_uniform` and `ferry_normal`. They are elemental, so they cannot report a failure. Each has a function for every
//! mix of integer kinds instead, and the compiler refuses other arguments.

use super::layout::block;
use super::wrappers::Wrapper;

pub const NAMES: [&str; 2] = ["ferry_uniform", "ferry_normal"];

/// `c_name` is the module's name for the C call, whose pure interface is in the template.
pub fn wrapper(name: &str, c_name: &str) -> Wrapper {
    let (mut members, mut functions) = (vec![], vec![]);
    for mix in 0..8 {
        let [seed, item, draw] = [4, 2, 1].map(|bit| if mix & bit == 0 { "i4" } else { "i8" });
        let member = format!("{}_{seed}_{item}_{draw}", &name["ferry_".len()..]);
        let body = [
            format!("integer({seed}), intent(in) :: seed"),
            format!("integer({item}), intent(in) :: item"),
            format!("integer({draw}), intent(in) :: draw"),
            format!("number = {c_name}(int(seed, i8), int(item, i8), int(draw, i8))"),
        ];
        let first = format!("elemental real(c_double) function {member}(seed, item, draw) result(number)");
        functions.extend([String::new()].into_iter().chain(block(first, body, "end function")));
        members.push(format!("module procedure {member}"));
    }
    Wrapper { generic_interface: block(format!("interface {name}"), members, "end interface"), functions }
}
