//! `peers/oracle_train.py fixtures` has PyTorch write these files.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::{Fault, parse};
use crate::network::to_vec;

const FILES: [&[u8]; 3] = [
    include_bytes!("../../tests/pickles/legacy.bin"),
    include_bytes!("../../tests/pickles/zip.bin"),
    include_bytes!("../../tests/pickles/zip-protocol-4.bin"),
];

#[test]
fn both_layouts_give_views_ties_and_every_type() {
    let expected: [(&str, &[i64], &[f32]); 6] = [
        ("table", &[2, 3], &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0]),
        ("turned", &[2, 2], &[1.0, 4.0, 2.0, 5.0]),
        ("half", &[2], &[0.5, -2.0]),
        ("brain", &[], &[1.5]),
        ("positions", &[2, 2], &[0.0, 1.0, 0.0, 1.0]),
        ("parameter", &[1], &[7.0]),
    ];
    for file in FILES {
        let Ok(tensors) = parse(file) else {
            panic!("a good file was refused")
        };
        assert_eq!(tensors.len(), expected.len());
        for ((name, tensor), expected) in tensors.iter().zip(expected) {
            assert_eq!(
                (
                    name.as_str(),
                    &tensor.size()[..],
                    &to_vec(tensor).unwrap()[..]
                ),
                expected
            );
        }
    }
}

#[test]
fn a_pickled_module_is_refused_by_name() {
    let fault = parse(include_bytes!("../../tests/pickles/module.bin")).err();
    assert!(matches!(fault, Some(Fault::Code(name)) if name == "torch.nn.modules.linear.Identity"));
}

#[test]
fn a_cut_off_file_is_an_error() {
    for file in FILES {
        assert!((0..file.len()).all(|length| parse(&file[..length]).is_err()));
    }
}

#[test]
fn changed_bytes_give_an_error_or_tensors_that_can_be_read() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut refused = 0;
    for file in FILES.iter().cycle().take(6000) {
        let mut file = file.to_vec();
        for _ in 0..2 {
            let at = random.random_range(0..file.len());
            file[at] = random.random();
        }
        match parse(&file) {
            Ok(tensors) => assert!(tensors.iter().all(|(_, tensor)| to_vec(tensor).is_ok())),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 2000);
}
