//! Every product that this processor has, against libtorch in fp32.

use kelm_io::ModelFiles;

use super::{Format, Fused, Product};
use crate::backend::Backend;
use crate::engine::{Reply, Request, Task};
use crate::network::{Checkpoint, HeadKind, Torch};
use crate::tasks::Pooling;

#[test]
fn every_product_agrees_with_libtorch() {
    let files = ModelFiles::new("cross-encoder/ms-marco-MiniLM-L6-v2").unwrap();
    let checkpoint = Checkpoint::load(&files).unwrap();
    let text = "Vesta, found by Olbers in 1807, is the brightest asteroid seen from Earth. ";
    let pieces = checkpoint.tokenizer.pieces(&text.repeat(6)).unwrap();
    // Lengths on both sides of each tile, line and pair of lines.
    let requests = [2, 5, 7, 16, 17, 25, 32, 33, 49, 65, 81].map(|length| {
        Request::new(
            checkpoint.tokenizer.sequence(&pieces[..length - 2], None),
            0..1,
        )
    });
    let run = |backend: Backend| {
        let engine = backend.load(&checkpoint).unwrap();
        [
            Task::Pool(&[Pooling::Mean, Pooling::Max]),
            Task::Logits(HeadKind::Classes),
        ]
        .map(|task| engine.run(&requests.each_ref(), task.into()).unwrap())
    };
    let expected = run(Backend::Torch(Torch::for_inference(
        tch::Device::Cpu,
        tch::Kind::Float,
    )));

    for product in Product::available() {
        let (attention, tolerance) = match product.format {
            Format::F32 => (product, 1e-5),
            Format::Int16 => (product.in_f32(), 1e-3),
            Format::Bf16 => (product, 1e-2),
            Format::Int8 => (product.in_f32(), 2e-2),
        };
        let found = run(Backend::Fused(Fused { product, attention }));
        for (found, expected) in found.iter().zip(&expected) {
            let error = relative_error(found, expected);
            println!("{:?} {}: {error:e}", product.format, product.name);
            assert!(error < tolerance, "{product:?}: {error}");
        }
    }
}

fn relative_error(found: &[Reply], expected: &[Reply]) -> f32 {
    let values = |replies: &[Reply]| {
        ndarray::Array1::from_iter(replies.iter().flat_map(|reply| reply.values.clone()))
    };
    let (difference, expected) = (values(found) - values(expected), values(expected));
    (difference.dot(&difference) / expected.dot(&expected)).sqrt()
}
