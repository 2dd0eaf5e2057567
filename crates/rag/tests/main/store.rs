//! Updates, and the stored index under faults.

use std::fs;
use std::ops::ControlFlow;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rag::{
    Changes, Document, Error, Hit, Index, LexicalRetriever, Progress, Query, Retriever, Strategy,
};

use crate::place::Place;
use crate::toys::{Words, documents, full, ids};

pub fn hits(index: &Index) -> Vec<Hit> {
    let retriever = Strategy::Default.retriever(index, None).unwrap();
    retriever
        .search(&"Who discovered Ceres and Vesta?".into())
        .unwrap()
}

pub fn stored(place: &Place) -> Index {
    let index = place.open(full(Words::new("words"))).unwrap();
    index.sync(&documents()).unwrap();
    index
}

#[test]
fn only_changed_documents_are_processed_and_history_leaves_no_trace() {
    let (place, model) = (Place::new(), Words::new("words"));
    drop(stored(&place));
    let mut documents = documents();
    documents[0].text.push_str(" It has a bright crater.");
    documents[4] = Document::new("pallas", "Heinrich Olbers discovered Pallas.");
    let index = place.open(full(model.clone())).unwrap();
    assert_eq!(
        index.sync(&documents).unwrap(),
        Changes {
            added: 1,
            replaced: 1,
            removed: 1,
            unchanged: 3
        }
    );
    assert_eq!(model.take_count(), 2);
    assert_eq!(index.remove(["naples", "absent"]).unwrap().removed, 1);
    documents.remove(3);

    let fresh = full(model.clone()).in_memory().unwrap();
    fresh.add(&documents).unwrap();
    assert_eq!(hits(&index), hits(&fresh));
    assert_eq!(hits(&place.open(full(model)).unwrap()), hits(&fresh));
    assert!(index.graph().find("Dawn").is_none() && index.graph().find("Pallas").is_some());
}

#[test]
fn duplicate_ids_another_model_and_a_folder_of_other_files_are_refused() {
    let place = Place::new();
    let twice = [Document::new("a", "One."), Document::new("a", "Two.")];
    assert!(matches!(stored(&place).sync(&twice), Err(Error::DuplicateId { id }) if id == "a"));
    let error = place.open(full(Words::new("other"))).unwrap_err();
    assert!(
        matches!(&error, Error::IndexMismatch { built, given, .. } if built.contains("model words") && given.contains("model other"))
    );

    let own = tempfile::tempdir().unwrap();
    fs::write(own.path().join("notes.txt"), "Mine.").unwrap();
    assert!(matches!(
        Index::builder().open(own.path()),
        Err(Error::NotAnIndex { .. })
    ));
}

#[test]
fn a_changed_cut_or_missing_file_is_reported_as_damage() {
    let folder = tempfile::tempdir().unwrap();
    drop(stored(&Place::Folder(folder.path().into(), None)));
    let builder = full(Words::new("words"));
    for file in fs::read_dir(folder.path()).unwrap().flatten() {
        if file.file_name().to_string_lossy().starts_with('.') {
            continue;
        }
        let (path, whole) = (file.path(), fs::read(file.path()).unwrap());
        let mut changed = whole.clone();
        changed[0] ^= 0x55;
        for bytes in [Some(&changed[..]), Some(&whole[..whole.len() / 2]), None] {
            bytes
                .map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes))
                .unwrap();
            let opened = builder.clone().open(folder.path());
            assert!(
                matches!(opened, Err(Error::DamagedIndex { .. })),
                "{path:?}: {opened:?}"
            );
        }
        fs::write(&path, whole).unwrap();
    }
    assert_eq!(builder.open(folder.path()).unwrap().document_count(), 5);
}

#[test]
fn a_writer_locks_out_others_but_not_readers_and_can_be_cancelled() {
    let folder = tempfile::tempdir().unwrap();
    let (other, checked) = (
        stored(&Place::Folder(folder.path().into(), None)),
        Arc::new(AtomicBool::new(false)),
    );
    let before = hits(&other);
    let meddle = {
        let (other, checked) = (other.clone(), Arc::clone(&checked));
        Progress::new(move |step| {
            if step.stage != "embedding" {
                return ControlFlow::Continue(());
            }
            let locked = matches!(other.remove(["ceres"]), Err(Error::LockedIndex { .. }));
            checked.store(locked && !hits(&other).is_empty(), Ordering::Relaxed);
            ControlFlow::Break(())
        })
    };
    let writer = full(Words::new("words"))
        .with_progress(meddle)
        .open(folder.path())
        .unwrap();
    assert!(
        writer
            .sync(&[Document::new("new", "Ceres is new.")])
            .is_err()
    );
    assert!(checked.load(Ordering::Relaxed));
    assert_eq!(hits(&writer), before);

    other.remove(["ceres"]).unwrap();
    writer.refresh().unwrap();
    assert!(!ids(&hits(&writer)).contains(&"ceres"));
}

pub fn edition(number: u32) -> Vec<Document> {
    (0..200)
        .map(|page| Document::new(page.to_string(), format!("Edition {number}.")))
        .collect()
}

#[test]
#[ignore = "the writer that the next test starts and kills"]
fn write_editions() {
    let index = Place::of_parent().open(Index::builder()).unwrap();
    for number in 1..10_000 {
        assert_eq!(index.sync(&edition(number)).unwrap().added, 0);
    }
}

#[test]
fn a_killed_update_leaves_one_whole_edition() {
    let place = Place::new();
    let open = || place.open(Index::builder()).unwrap();
    let texts = || {
        let hits = LexicalRetriever::new(&open())
            .search(&Query::new("edition").with_top(1000))
            .unwrap();
        hits.iter()
            .map(|hit| hit.passage.text.clone())
            .collect::<Vec<_>>()
    };
    for round in 0..10 {
        open().sync(&edition(0)).unwrap();
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args(["--ignored", "write_editions"])
            .envs([place.for_child()])
            .stdout(Stdio::null());
        let mut writer = command.spawn().unwrap();
        while texts()[0] == "Edition 0." {
            assert!(writer.try_wait().unwrap().is_none(), "the writer stopped");
        }
        std::thread::sleep(Duration::from_millis(3 * round));
        writer.kill().unwrap();
        writer.wait().unwrap();
        let found = texts();
        assert_eq!(found, vec![found[0].clone(); 200]);
    }
}

#[test]
fn deletions_that_a_killed_writer_left_do_not_block_the_same_update() {
    let [folder, ahead] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let copy = |from: &tempfile::TempDir, to: &tempfile::TempDir, ending: &str| {
        let files = fs::read_dir(from).unwrap().flatten();
        let chosen = files.filter(|file| file.file_name().to_string_lossy().ends_with(ending));
        chosen
            .map(|file| fs::copy(file.path(), to.path().join(file.file_name())).unwrap())
            .collect::<Vec<_>>()
            .len()
    };
    let index = Index::builder().open(&folder).unwrap();
    index.sync(&edition(0)).unwrap();
    copy(&folder, &ahead, "");
    Index::builder()
        .open(&ahead)
        .unwrap()
        .remove(["7"])
        .unwrap();
    assert_eq!(copy(&ahead, &folder, ".del"), 1);
    assert_eq!(index.remove(["7"]).unwrap().removed, 1);
}

/// The folder holds `documents()`, as version 1 of the format stores them. It never changes.
#[test]
fn an_index_of_the_first_format_version_opens_whole_and_takes_updates() {
    let folder = tempfile::tempdir().unwrap();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/index-v1"))
        .unwrap()
        .flatten()
    {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    let index = full(Words::new("words")).open(folder.path()).unwrap();
    assert_eq!(index.sync(&documents()).unwrap().unchanged, 5);
    let found = hits(&index);
    assert!(
        found
            .iter()
            .flat_map(|hit| &hit.passage.facts)
            .any(|fact| fact.negated && fact.object == "gold")
    );
    assert_eq!(index.remove(["dawn"]).unwrap().removed, 1);
}
