//! Which element an atom is.

/// Each element's symbol and name, in order of atomic number.
const ELEMENTS: &str = "H hydrogen,He helium,Li lithium,Be beryllium,B boron,C carbon,N nitrogen,O oxygen,F fluorine,\
    Ne neon,Na sodium,Mg magnesium,Al aluminium aluminum,Si silicon,P phosphorus,S sulfur sulphur,Cl chlorine,Ar argon,\
    K potassium,Ca calcium,Sc scandium,Ti titanium,V vanadium,Cr chromium,Mn manganese,Fe iron,Co cobalt,Ni nickel,\
    Cu copper,Zn zinc,Ga gallium,Ge germanium,As arsenic,Se selenium,Br bromine,Kr krypton,Rb rubidium,Sr strontium,\
    Y yttrium,Zr zirconium,Nb niobium,Mo molybdenum,Tc technetium,Ru ruthenium,Rh rhodium,Pd palladium,Ag silver,\
    Cd cadmium,In indium,Sn tin,Sb antimony,Te tellurium,I iodine,Xe xenon,Cs caesium cesium,Ba barium,La lanthanum,\
    Ce cerium,Pr praseodymium,Nd neodymium,Pm promethium,Sm samarium,Eu europium,Gd gadolinium,Tb terbium,\
    Dy dysprosium,Ho holmium,Er erbium,Tm thulium,Yb ytterbium,Lu lutetium,Hf hafnium,Ta tantalum,W tungsten,\
    Re rhenium,Os osmium,Ir iridium,Pt platinum,Au gold,Hg mercury,Tl thallium,Pb lead,Bi bismuth,Po polonium,\
    At astatine,Rn radon,Fr francium,Ra radium,Ac actinium,Th thorium,Pa protactinium,U uranium,Np neptunium,\
    Pu plutonium,Am americium,Cm curium,Bk berkelium,Cf californium,Es einsteinium,Fm fermium,Md mendelevium,\
    No nobelium,Lr lawrencium,Rf rutherfordium,Db dubnium,Sg seaborgium,Bh bohrium,Hs hassium,Mt meitnerium,\
    Ds darmstadtium,Rg roentgenium,Cn copernicium,Nh nihonium,Fl flerovium,Mc moscovium,Lv livermorium,\
    Ts tennessine,Og oganesson";

/// The element that a label starts with, in any letter case, and else the one with this nuclear charge.
///
/// A label of two capitals is one exception. In biomolecules `CA` is an alpha carbon and `HG` a gamma hydrogen. So the
/// first letter alone is the element if it agrees with the charge, and no pseudopotential explains the difference.
pub(crate) fn atomic_number(label: &str, full_charge: f64) -> i32 {
    const CORE_SIZES: [i32; 11] = [2, 10, 18, 28, 36, 46, 54, 60, 68, 78, 92];
    let by_charge = full_charge.round() as i32;
    let word = label.trim().split(|letter: char| !letter.is_ascii_alphabetic()).next().unwrap_or_default();
    let is_site_name = word.len() == 2 && word == word.to_ascii_uppercase() && named(&word[..1]) == Some(by_charge);
    named(word).filter(|element| !is_site_name || CORE_SIZES.contains(&(element - by_charge))).unwrap_or(by_charge)
}

fn named(word: &str) -> Option<i32> {
    let is_match = |element: &str| element.split(' ').any(|name| name.eq_ignore_ascii_case(word));
    ELEMENTS.split(',').position(is_match).map(|index| index as i32 + 1)
}

#[cfg(test)]
mod tests {
    use super::atomic_number;

    #[test]
    fn a_label_that_names_an_element_decides() {
        let labels = [("O1", 8), ("CL", 17), ("h", 1), (" Br_2 ", 35), ("Oxygen", 8), ("AU", 79), ("Og", 118)];
        for (label, element) in labels {
            assert_eq!(atomic_number(label, 7.0), element, "{label}");
        }
    }

    #[test]
    fn otherwise_the_charge_decides() {
        for label in ["", "X", "Bq", "ghost-O", "1HB", "\u{c5}", "CA", "CD2"] {
            assert_eq!(atomic_number(label, 6.0), 6, "{label}");
        }
        assert_eq!([atomic_number("Ca", 6.0), atomic_number("CA", 10.0), atomic_number("HG1", 1.0)], [20, 20, 1]);
        assert_eq!([atomic_number("BI", 5.0), atomic_number("CR", 6.0)], [83, 24]);
    }
}
