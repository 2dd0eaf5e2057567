//! Calls operators that `tch` does not wrap, through libtorch's stable C interface.
//!
//! `torch/csrc/stable/stableivalue_conversions.h` defines the stack: a 64-bit word for each
//! argument, which libtorch consumes and overwrites with the results.

use std::ffi::{CStr, c_char};
use std::mem::ManuallyDrop;
use std::sync::OnceLock;

use libloading::Library;
use tch::Tensor;

type Call = unsafe extern "C" fn(*const c_char, *const c_char, *mut u64) -> i32;
type New = unsafe extern "C" fn(usize) -> *mut u64;

/// Room for every argument and result. An optional argument left at zero is absent.
const STACK_WORDS: usize = 32;

#[derive(Clone, Copy)]
pub(super) enum Argument<'a> {
    Tensor(&'a Tensor),
    Int(i64),
    Float(f64),
    Bool(bool),
    Present(&'a Argument<'a>),
}

#[derive(Debug)]
pub(super) struct Dispatcher {
    call: Call,
    /// C++'s `operator new`, since libtorch deletes the box of an optional argument.
    new: New,
    _library: Library,
}

impl Dispatcher {
    /// `None` where libtorch lacks the interface or follows another C++ ABI.
    pub fn get() -> Option<&'static Self> {
        static FOUND: OnceLock<Option<Dispatcher>> = OnceLock::new();
        // SAFETY: the library is linked already, and the signatures are those of
        // `torch/csrc/inductor/aoti_torch/c/shim.h` and of the Itanium C++ ABI.
        let find = || unsafe {
            let library = Library::new(libloading::library_filename("torch_cpu")).ok()?;
            Some(Self {
                call: *library.get("aoti_torch_call_dispatcher").ok()?,
                new: *library.get("_Znwm").ok()?,
                _library: library,
            })
        };
        FOUND.get_or_init(find).as_ref()
    }

    /// The first result of an operator, or `None` if it failed.
    ///
    /// # Safety
    /// `arguments` must follow the operator's schema, leaving out only optional ones at its end,
    /// and its results must be `tensors` tensors. libtorch 2.11 cannot return mixed types this way.
    pub unsafe fn call(
        &self,
        [operator, overload]: [&CStr; 2],
        arguments: &[Argument<'_>],
        tensors: usize,
    ) -> Option<Tensor> {
        let mut stack = [0; STACK_WORDS];
        for (word, &argument) in stack.iter_mut().zip(arguments) {
            *word = self.word(argument);
        }
        // SAFETY: the caller vouches for the stack's layout.
        if unsafe { (self.call)(operator.as_ptr(), overload.as_ptr(), stack.as_mut_ptr()) } != 0 {
            return None;
        }
        // SAFETY: each is an owning `at::Tensor*`, which is also what `tch` holds.
        let own = |&word: &u64| unsafe { Tensor::from_ptr(word as *mut _) };
        let results: Vec<Tensor> = stack[..tensors].iter().map(own).collect();
        results.into_iter().next()
    }

    fn word(&self, argument: Argument<'_>) -> u64 {
        match argument {
            Argument::Tensor(tensor) => ManuallyDrop::new(tensor.shallow_clone()).as_ptr() as u64,
            Argument::Int(number) => number as u64,
            Argument::Float(number) => number.to_bits(),
            Argument::Bool(flag) => flag.into(),
            // SAFETY: `operator new` returns aligned room for the word, or does not return.
            Argument::Present(&inner) => unsafe {
                let place = (self.new)(size_of::<u64>());
                place.write(self.word(inner));
                place as u64
            },
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn numbers_flags_and_several_results_cross_over() {
        let dispatcher = Dispatcher::get().unwrap();
        let values = Tensor::from_slice(&[4.0f32, 1.0, 3.0, 2.0]);
        let (zero, one) = (Argument::Int(0), Argument::Int(1));
        let slice = [
            Argument::Tensor(&values),
            zero,
            Argument::Present(&one),
            Argument::Present(&Argument::Int(4)),
            Argument::Int(2),
        ];
        // SAFETY: the schema is (Tensor, int dim, SymInt? start, SymInt? end, SymInt step) -> Tensor.
        let sliced = unsafe { dispatcher.call([c"aten::slice", c"Tensor"], &slice, 1) };
        assert!(sliced.unwrap().equal(&Tensor::from_slice(&[1.0f32, 2.0])));
        let drop_all = [
            Argument::Tensor(&values),
            Argument::Float(1.0),
            Argument::Present(&Argument::Bool(true)),
        ];
        // SAFETY: the schema is (Tensor, float p, bool? train) -> (Tensor, Tensor).
        let dropped = unsafe { dispatcher.call([c"aten::native_dropout", c""], &drop_all, 2) };
        assert!(dropped.unwrap().equal(&values.zeros_like()));
    }

    #[test]
    fn an_operator_gets_its_arguments_and_carries_gradients() {
        let values = Tensor::from_slice(&[-2.0f32, 0.5, 3.0]).set_requires_grad(true);
        let floor = Tensor::from(1.0f32);
        let arguments = [
            Argument::Tensor(&values),
            Argument::Present(&Argument::Tensor(&floor)),
        ];
        let clamp = [c"aten::clamp", c"Tensor"];
        // SAFETY: the schema is (Tensor self, Tensor? min, Tensor? max) -> Tensor.
        let clamped = unsafe { Dispatcher::get().unwrap().call(clamp, &arguments, 1) }.unwrap();
        assert!(clamped.equal(&Tensor::from_slice(&[1.0f32, 1.0, 3.0])));
        clamped.sum(None).backward();
        assert!(
            values
                .grad()
                .equal(&Tensor::from_slice(&[0.0f32, 0.0, 1.0]))
        );
    }
}
