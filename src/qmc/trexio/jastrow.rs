//! Reads the Jastrow factor: TREXIO's group `jastrow`.

use super::fields::{Fields, indices_of};
use crate::base::error::{Result, fail};
use crate::base::headroom;
use crate::qmc::system::jastrow::{AtNucleus, Jastrow, een_order};

const MAX_PARAMETERS: usize = 1 << 24;

/// `None` if the file has no Jastrow factor. An error here does not concern the orbitals.
pub(super) fn read(file: &Fields, nucleus_num: usize) -> Result<Option<Jastrow>> {
    let [has_ee, has_en, has_een] = [file.has("jastrow_ee")?, file.has("jastrow_en")?, file.has("jastrow_een")?];
    if !(has_ee || has_en || has_een || file.has("jastrow_type")?) {
        return Ok(None);
    }
    let kind = file.string("jastrow_type")?;
    if !kind.eq_ignore_ascii_case("CHAMP") {
        fail!(FERRY_ERROR_UNSUPPORTED, "jastrow_type is {kind}, and ferry reads only CHAMP's form; write that one");
    }
    let parameters = |field: &str| file.reals(field, &[file.size(&format!("{field}_num"), MAX_PARAMETERS)?]);
    let scalings = |field, shape: &[usize]| {
        file.reals_where(field, shape, "positive and finite", |kappa| kappa.is_finite() && kappa > 0.0)
    };
    let ee = file.optional("jastrow_ee", parameters)?.unwrap_or_default();
    let ee_scaling = if has_ee || has_een { scalings("jastrow_ee_scaling", &[])?[0] } else { 0.0 };

    headroom::ensure(256 * nucleus_num, "the Jastrow factor")?;
    let mut nuclei = vec![AtNucleus::default(); nucleus_num];
    if has_en || has_een {
        let kappas = scalings("jastrow_en_scaling", &[nucleus_num])?;
        nuclei.iter_mut().zip(kappas).for_each(|(nucleus, kappa)| nucleus.scaling = kappa);
    }
    let mut distribute = |field: &str, part: fn(&mut AtNucleus) -> &mut Vec<f64>| {
        let values = parameters(field)?;
        let owners = file.integers(&format!("{field}_nucleus"), values.len(), indices_of(nucleus_num))?;
        headroom::ensure(32 * values.len(), field)?;
        owners.into_iter().zip(values).for_each(|(owner, value)| part(&mut nuclei[owner as usize]).push(value));
        Ok(())
    };
    file.optional("jastrow_en", |field| distribute(field, |nucleus| &mut nucleus.en))?;
    file.optional("jastrow_een", |field| distribute(field, |nucleus| &mut nucleus.een))?;

    if ee.len() == 1 || nuclei.iter().any(|nucleus| nucleus.en.len() == 1) {
        fail!(FERRY_ERROR_FILE, "jastrow_ee, or jastrow_en at a nucleus, has one parameter; write at least two");
    }
    if let Some(index) = nuclei.iter().position(|nucleus| een_order(nucleus.een.len()).is_none()) {
        fail!(
            FERRY_ERROR_FILE,
            "jastrow_een has {} terms for nucleus {index}, which fit no order; write 2, 6, 13, 23, 37 and so on",
            nuclei[index].een.len()
        );
    }
    Ok(Some(Jastrow { ee_scaling, ee, spin_independent: false, nuclei }))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::base::status::{FERRY_ERROR_FILE, FERRY_ERROR_UNSUPPORTED};

    /// Reads the group as TREXIO wrote it for two nuclei, after a change to its text.
    fn read_changed(old: &str, new: &str) -> Result<Option<Jastrow>> {
        let folder = tempfile::tempdir().unwrap();
        let text = std::fs::read_to_string("c-tests/data/variants/jastrow.dir/jastrow.txt").unwrap();
        assert!(text.contains(old));
        std::fs::write(folder.path().join("jastrow.txt"), text.replace(old, new)).unwrap();
        read(&Fields::open(folder.path())?, 2)
    }

    #[test]
    fn the_parameters_go_to_their_nuclei() {
        let read_file =
            |name: &str| super::super::read(&Path::new("c-tests/data").join(name)).unwrap().molecule.jastrow;
        assert!(read_file("h2o_ccpvdz.dir").unwrap().is_none());
        let Jastrow { ee_scaling, ee, nuclei, .. } = read_file("variants/jastrow.dir").unwrap().unwrap();
        assert_eq!((ee_scaling, ee), (0.75, vec![0.5, 1.5, -0.25]));
        let nuclei: Vec<_> = nuclei.iter().map(|it| (it.scaling, &it.en[..], &it.een[..])).collect();
        assert_eq!(nuclei, [(0.5, &[1.0, 3.0, 5.0][..], &[][..]), (0.625, &[2.0, 4.0], &[6.0, 7.0])]);
    }

    #[test]
    fn a_factor_that_cannot_be_used_gives_the_reason() {
        for (old, new, status, words) in [
            ("CHAMP", "Mu", FERRY_ERROR_UNSUPPORTED, "jastrow_type is Mu"),
            ("7.5000000000000000e-01", "0", FERRY_ERROR_FILE, "jastrow_ee_scaling is 0.0"),
            ("jastrow_een_nucleus\n1\n", "jastrow_een_nucleus\n0\n", FERRY_ERROR_FILE, "1 terms for nucleus 0"),
            ("jastrow_en_nucleus\n0\n", "jastrow_en_nucleus\n2\n", FERRY_ERROR_FILE, "jastrow_en_nucleus[0]"),
        ] {
            let error = read_changed(old, new).err().unwrap();
            assert!(error.status() == status && error.message().contains(words), "{error}");
        }
    }
}
