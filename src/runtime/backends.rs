//! Chooses the back ends that serve this process, from its settings.

use crate::backend::{Backend, cpu, gpu};
use crate::base::error::{Result, fail, print_line};
use crate::base::settings::{BACKENDS, Selection, Settings};

/// Does the part of [`select`] that needs the loader's lock, so that it can be done outside any of ours.
pub(super) fn load_libraries(settings: &Settings) {
    cpu::look_up_openmp();
    let names = if let Selection::These(names) = &settings.selection { names } else { BACKENDS };
    for name in names {
        // The answer is kept, and `select` reports it.
        let _ = gpu::discover(name);
    }
}

/// Fails, with the reason, unless the back end called `name` has a device.
pub(crate) fn check_usable(name: &str) -> Result<()> {
    gpus_of(name).transpose().map(drop)
}

/// Opens the back end of each device, and then the host's.
pub(super) fn select(settings: &Settings) -> Result<Vec<Backend>> {
    let mut backends = match &settings.selection {
        Selection::These(names) => {
            let open = |name| gpus_of(name).unwrap_or_else(|| Ok(vec![new_cpu(false)?]));
            let lists = names.iter().map(|name| open(name).map_err(|error| error.about(&settings.selected_by)));
            lists.collect::<Result<Vec<_>>>()?.concat()
        }
        Selection::Auto | Selection::AnyGpu => every_gpu_or_the_cpu(settings)?,
    };
    backends.push(new_cpu(true)?);
    Ok(backends)
}

fn new_cpu(is_host: bool) -> Result<Backend> {
    Ok(Backend::Cpu(Box::leak(Box::new(cpu::Cpu::new(is_host)?))))
}

/// Opens the GPUs of the back end called `name`. It returns `None` for the CPU's back end.
fn gpus_of(name: &str) -> Option<Result<Vec<Backend>>> {
    gpu::discover(name).map(|found| match found {
        Ok(gpus) => Ok(gpus.iter().map(Backend::Gpu).collect()),
        Err(unusable) => fail!(FERRY_ERROR_BACKEND_UNAVAILABLE, "{name} is unavailable: {}", unusable.reason),
    })
}

fn every_gpu_or_the_cpu(settings: &Settings) -> Result<Vec<Backend>> {
    let (mut gpus, mut reasons, mut broken_cards) = (Vec::new(), Vec::new(), Vec::new());
    for name in BACKENDS {
        match gpus_of(name).unwrap_or(Ok(Vec::new())) {
            Ok(found) => gpus.extend(found),
            Err(error) => {
                if matches!(gpu::discover(name), Some(Err(unusable)) if unusable.card_present) {
                    broken_cards.push(error.to_string());
                }
                reasons.push(error.to_string());
            }
        }
    }
    if gpus.is_empty() && settings.selection == Selection::AnyGpu {
        let asked_by = &settings.selected_by;
        fail!(FERRY_ERROR_BACKEND_UNAVAILABLE, "{asked_by} needs a GPU, and none is usable. {}", reasons.join(". "));
    }
    if !broken_cards.is_empty() {
        let instead = if gpus.is_empty() { "the CPU" } else { "the other GPUs" };
        print_line(format_args!(
            "warning: {}. Using {instead}; set FERRY_BACKEND to choose, and to silence this",
            broken_cards.join(". ")
        ));
    }
    Ok(if gpus.is_empty() { vec![new_cpu(false)?] } else { gpus })
}
