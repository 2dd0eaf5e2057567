//! From files and texts to examples, and what is refused on the way.

use kelm_bert::train::rand::SeedableRng;

use super::*;

#[test]
fn adaptation_holds_every_piece_once_and_labels_pairs_truly() -> Result<()> {
    let task = HeadTask::adaptation(
        &mut pretrained()?,
        &documents(),
        None,
        &Adaptation {
            max_length: Some(20),
            ..Adaptation::default()
        },
    )?;
    let (mut seen, mut follows) = ([Vec::new(), Vec::new()], [0, 0]);
    for split in [Split::Training, Split::Validation] {
        for index in 0..task.count(split) {
            let Example {
                sequence: Sequence { mut ids, segments },
                targets,
                ..
            } = task.example(split, index, &mut Random::seed_from_u64(index as u64))?;
            assert!(ids.len() <= 20 && targets.iter().any(|target| target.term == 0));
            targets
                .iter()
                .filter(|target| target.term == 0)
                .for_each(|target| ids[target.position] = target.class);
            if let Some(pair) = targets.iter().find(|target| target.term == 1) {
                let second = segments.iter().position(|&segment| segment == 1).unwrap();
                assert_eq!(pair.class == 0, ids[second] == ids[second - 2] + 1);
                follows[pair.class as usize] += 1;
            }
            seen[split as usize].extend(
                ids.into_iter()
                    .filter_map(|id| (id as usize).checked_sub(SPECIAL)),
            );
        }
    }
    assert!(
        follows[0] >= follows[1] && 3 * follows[1] >= 2 * follows[0],
        "{follows:?}"
    );
    assert!(seen[1].len() == 40 && seen[1].iter().all(|word| word / 40 == seen[1][0] / 40));
    let mut all = seen.concat();
    all.sort_unstable();
    assert!(all.into_iter().eq(0..400));
    assert_eq!(
        sentences("Ceres\r\n\r\nIt is\r\nround. Is it?"),
        ["Ceres", "It is round.", "Is it?"]
    );
    Ok(())
}

#[test]
fn bad_examples_and_settings_are_refused_with_their_cause() -> Result<()> {
    let classify = |rows: &[Labelled], validation: Option<&[Labelled]>, cut_to| {
        HeadTask::classification(
            &mut tiny(&FP32)?,
            rows,
            validation,
            &Classification {
                cut_to,
                ..Classification::default()
            },
        )
    };
    assert_refused(
        classify(&rows(), Some(&[Labelled::new("w1", "od")]), None),
        "unknown label \"od\"",
    );
    assert_refused(
        classify(
            &[
                Labelled::new("w1", "Café"),
                Labelled::new("w2", " cafe\u{301}"),
            ],
            None,
            None,
        ),
        "two or more",
    );
    let long = [
        Labelled::new("w1 ".repeat(31), "a"),
        Labelled::new("w2", "b"),
    ];
    assert_refused(classify(&long, None, None), "33 pieces");
    assert_eq!(
        classify(&long, None, Some(10))?
            .example(Split::Training, 0, &mut Random::seed_from_u64(0))?
            .sequence
            .ids
            .len(),
        10
    );
    assert_refused(
        HeadTask::adaptation(
            &mut pretrained()?,
            &[vec![" "]],
            None,
            &Adaptation::default(),
        ),
        "no text",
    );
    for (settings, words) in [
        (
            Settings {
                batch_size: 0,
                ..quick()
            },
            "batch size",
        ),
        (
            Settings {
                rate: f64::NAN,
                ..quick()
            },
            "learning rate",
        ),
        (
            Settings {
                frozen_layers: 3,
                ..quick()
            },
            "cannot freeze",
        ),
        (
            Settings {
                groups: vec![Group::new("bert.enc", 1.0)],
                ..quick()
            },
            "group prefix",
        ),
        (
            Settings {
                groups: vec![Group::new("", 0.0)],
                ..quick()
            },
            "nothing to train",
        ),
    ] {
        assert_refused(classifier(&FP32, settings), words);
    }
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn a_pass_too_large_for_memory_is_refused_before_it_starts() -> Result<()> {
    const LENGTH: usize = 1 << 20;
    let config = Config::from_json(json!({
        "vocab_size": 8, "hidden_size": 2, "num_hidden_layers": 1, "num_attention_heads": 2,
        "intermediate_size": 2, "max_position_embeddings": LENGTH,
    }))?;
    let example = Example::new(
        Sequence {
            ids: vec![5; LENGTH],
            segments: vec![0; LENGTH],
        },
        Vec::new(),
    );
    let trainer = Trainer::new(
        Trainable::seeded(config, &vocabulary(8), 0, &FP32)?,
        HeadTask::new(Vec::new(), vec![example], Vec::new()),
        quick(),
    );
    assert_refused(trainer, "out of memory (a pass over 1048576 pieces");
    Ok(())
}

fn read(name: &str, content: &str) -> Result<Vec<String>> {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    let rows = Labelled::read(folder.path().join(name), &Columns::default())?;
    Ok(rows
        .into_iter()
        .map(|row| {
            [Some(row.text), row.second, Some(row.label)]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join("|")
        })
        .collect())
}

#[test]
fn labelled_files_read_alike_however_they_were_saved() -> Result<()> {
    for (name, content) in [
        (
            "a.csv",
            "text,label\n\"Far, cold\",1\n\"\"\"Big\"\" one\",0\nHot,1\n",
        ),
        (
            "a.csv",
            "\u{feff}My texts;;\r\n\r\nID;Label;Text\r\n7;1;Far, cold\r\n;;\r\n8;0;\"\"\"Big\"\" one\"\r\n9;1;Hot\r\n",
        ),
        (
            "a.tsv",
            "sentence\tstars\rFar, cold\t1\r\"Big\" one\t0\rHot\t1",
        ),
        (
            "a.json",
            r#"[{"text": "Far, cold", "label": 1}, {"text": "\"Big\" one", "label": 0}, {"text": "Hot", "label": 1}]"#,
        ),
        ("a.txt", "1\tFar, cold\n0\t\"Big\" one\n1\tHot\n"),
        (
            "a.jsonl",
            "{\"text\": \"Far, cold\", \"label\": 1, \"tags\": []}\n\n{\"Label\": \"0\", \"text\": \"\\\"Big\\\" one\"}\n{\"text\": \"Hot\", \"label\": 1}",
        ),
    ] {
        assert_eq!(
            read(name, content)?,
            ["Far, cold|1", "\"Big\" one|0", "Hot|1"],
            "{content}"
        );
    }
    assert_eq!(
        read("a.csv", "hypothesis,premise,label\nb,a,yes\n")?,
        ["a|b|yes"]
    );
    assert_eq!(
        read("a.tsv", "index\tquestion\tsentence\tlabel\n0\ta\tb\tyes\n")?,
        ["a|b|yes"]
    );
    for (name, content, words) in [
        (
            "a.csv",
            "text,label\n\nFar, cold,1\n",
            "line 3: the row has 3 cells",
        ),
        (
            "a.csv",
            "text,label\nHot,1\n\"Far,1\nNear,0\n",
            "line 3: a cell opens with a quote",
        ),
        (
            "a.csv",
            "text,label\nHot,\n",
            "line 2: the label is missing",
        ),
        (
            "a.csv",
            "left,right,grade\na,b,1\n",
            "cannot tell the text and the label",
        ),
        (
            "a.jsonl",
            "{\"text\": \"Hot\", \"label\": [1]}",
            "is a list",
        ),
        ("a.csv", "text,label\n", "no examples"),
        (
            "a.csv",
            "text,label\nHot,#DIV/0!\n",
            "line 2: the label (#DIV/0!)",
        ),
        (
            "a.csv",
            "text,text2,label\na,b,1\nTotal,,1\n",
            "line 3: the second text",
        ),
        (
            "a.json",
            "[\n{\"text\": \"Hot\", \"label\": 1},\n7]",
            "line 3: an item",
        ),
    ] {
        assert_refused(read(name, content), words);
    }
    Ok(())
}
