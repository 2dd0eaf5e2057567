//! Finds GPUs, whatever the linker did.
//!
//! No symbol of `libtorch_cuda` is ever named, so linkers drop it, and libtorch then reports no GPU
//! and no error. Loading it here serves every dependent binary without a link flag.

use std::error::Error as _;
use std::ffi::{c_int, c_uint};
use std::sync::OnceLock;

use libloading::Library;

const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const VOLTA: c_int = 7;
const AMPERE: c_int = 8;

struct Libraries {
    driver: Library,
    _torch_cuda: Library,
}

fn libraries() -> &'static Result<Libraries, String> {
    static LOADED: OnceLock<Result<Libraries, String>> = OnceLock::new();
    LOADED.get_or_init(|| {
        // The driver comes first so that machines without one never pay for loading CUDA.
        let driver_file = if cfg!(windows) {
            "nvcuda.dll"
        } else {
            "libcuda.so.1"
        };
        // SAFETY: the driver's initialisers have no preconditions, and it is never unloaded.
        let driver = unsafe { Library::new(driver_file) }
            .map_err(|_| "this machine has no NVIDIA driver".to_owned())?;
        // SAFETY: this is the library that the linker was asked to link, found by the same run
        // path as the rest of libtorch, and it is never unloaded.
        let torch_cuda = unsafe { Library::new(libloading::library_filename("torch_cuda")) };
        let _torch_cuda = torch_cuda.map_err(|error| {
            let cause = error
                .source()
                .map_or(error.to_string(), ToString::to_string);
            let reason =
                format!("there is an NVIDIA driver, but no CUDA build of libtorch ({cause})");
            tracing::warn!("{reason}");
            reason
        })?;
        Ok(Libraries {
            driver,
            _torch_cuda,
        })
    })
}

/// Loads libtorch's CUDA library if there is a driver, so that a GPU can still be used later.
pub(crate) fn link() {
    let _ = libraries();
}

/// The GPU with this number, or why it cannot be used.
pub(crate) fn open(index: usize) -> Result<tch::Device, String> {
    libraries().as_ref().map_err(Clone::clone)?;
    match usize::try_from(tch::Cuda::device_count()).unwrap_or(0) {
        0 => Err("libtorch finds no GPU; the NVIDIA driver may be older than its CUDA".to_owned()),
        count if index >= count => Err(format!("the last GPU here is cuda:{}", count - 1)),
        _ => Ok(tch::Device::Cuda(index)),
    }
}

/// Whether the GPU has bf16 instructions. Older ones emulate them, more slowly than fp32.
pub(crate) fn has_bf16(index: usize) -> bool {
    compute_capability(index).is_some_and(|major| major >= AMPERE)
}

/// Whether the GPU has tensor cores, which all multiply in fp16.
pub(crate) fn has_fp16(index: usize) -> bool {
    compute_capability(index).is_some_and(|major| major >= VOLTA)
}

pub(crate) fn has_flash_attention(index: usize) -> bool {
    compute_capability(index).is_some_and(|major| major >= AMPERE)
}

fn compute_capability(index: usize) -> Option<c_int> {
    type Init = unsafe extern "C" fn(c_uint) -> c_int;
    type Get = unsafe extern "C" fn(*mut c_int, c_int) -> c_int;
    type Attribute = unsafe extern "C" fn(*mut c_int, c_int, c_int) -> c_int;

    let driver = &libraries().as_ref().ok()?.driver;
    let (mut device, mut major) = (0, 0);
    // SAFETY: the signatures are those of cuda.h, and both pointers are to live integers.
    let succeeded = unsafe {
        let attribute = driver.get::<Attribute>("cuDeviceGetAttribute").ok()?;
        driver.get::<Init>("cuInit").ok()?(0) == 0
            && driver.get::<Get>("cuDeviceGet").ok()?(&mut device, index.try_into().ok()?) == 0
            && attribute(&mut major, COMPUTE_CAPABILITY_MAJOR, device) == 0
    };
    succeeded.then_some(major)
}
