//! Judgments as people save them.

use metrics::{Error, Qrels, Result};

fn read(content: &str) -> Result<Qrels> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    Qrels::read(file)
}

#[test]
fn every_layout_gives_the_same_judgments() -> Result<()> {
    let mut expected = Qrels::new();
    expected.insert("7", "ceres", 2);
    expected.insert("8", "vesta", 0);
    for content in [
        "query-id\tcorpus-id\tscore\n7\tceres\t2\n8\tvesta\t0\n",
        "7 0 ceres 2\n8  Q0  vesta  0",
        "7\t0\tceres\t2\r8\t0\tvesta\t0\r",
        "7,ceres,2.0\n8,vesta,0.0\n7,ceres,2\n",
        "\u{feff}Judged in 2024;;\r\n;;\r\nScore;Query ID;Doc ID\r\n2;7;\"ceres\"\r\n\r\n0;8;vesta\r\n",
        ",qid,docno,label,note\n0,7,ceres,2,\"sure, I think\"\n1,8,vesta,0,\n",
        "frage\tdokument\tnote\n7\tceres\t2\n8\tvesta\t0\n",
    ] {
        assert_eq!(read(content)?, expected, "{content:?}");
    }
    assert_eq!(
        read("q 1\tthe moon\t1\n")?.grades("q 1").unwrap()["the moon"],
        1
    );
    Ok(())
}

#[test]
fn a_bad_line_is_named() {
    for (content, number, words) in [
        ("", 1, "no judgments"),
        ("query-id\tcorpus-id\tscore\n", 2, "no judgments"),
        ("7 0 ceres 2\n8 0 vesta high\n", 2, "not a whole number"),
        (
            "7 0 ceres 0.5\n8 0 vesta 1\n",
            1,
            "neither a header nor a judgment",
        ),
        ("7\tceres\t2\n\n8\tvesta\n", 3, "missing"),
        ("7\tceres\t2\n8\t0\t12\t1\n", 2, "4 columns"),
        ("7\tceres\t2\n7\tceres\t1\n", 2, "keep one"),
        ("7 Q0 ceres 1 12.5 my-run\n", 1, "no judgments"),
    ] {
        let error = read(content).unwrap_err();
        assert!(
            matches!(&error, Error::Malformed { line, reason, .. } if *line == number && reason.contains(words)),
            "{error}"
        );
    }
}
