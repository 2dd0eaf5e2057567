//! Missing, damaged and unsupported models.

use std::fs;
use std::path::{Path, PathBuf};

use kelm_parse::{Error, Parser};
use tempfile::TempDir;

use crate::PARSER;

const FILES: [&str; 12] = [
    "meta.json",
    "tokenizer",
    "vocab/lookups.bin",
    "tok2vec/model",
    "tagger/cfg",
    "tagger/model",
    "parser/moves",
    "parser/model",
    "attribute_ruler/patterns",
    "lemmatizer/lookups/lookups.bin",
    "ner/moves",
    "ner/model",
];

/// A copy of the model, laid out as in the Python package, and the folder with its files.
fn copy_of_model() -> (TempDir, PathBuf) {
    let source = kelm_io::ModelFiles::new(PARSER.model()).unwrap();
    let package = tempfile::tempdir().unwrap();
    let folder = package.path().join("en_core_web_sm-3.8.0");
    for file in FILES {
        let path = folder.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, fs::read(source.get(file).unwrap()).unwrap()).unwrap();
    }
    (package, folder)
}

fn failure(folder: &Path) -> (Error, String) {
    let error = Parser::load(folder).unwrap_err();
    let message = error.to_string();
    (error, message)
}

#[test]
fn the_python_packages_folder_loads() {
    let (package, _) = copy_of_model();
    let text = "Vesta is bright.";
    assert_eq!(
        Parser::load(package.path()).unwrap().parse(text).unwrap(),
        PARSER.parse(text).unwrap()
    );
}

#[test]
fn a_missing_folder_is_named_with_the_remedy() {
    let (error, message) = failure(Path::new("./no/such/model"));
    assert!(matches!(error, Error::MissingModel(_)));
    assert!(
        message.contains("./no/such/model") && message.contains("cargo xtask setup"),
        "{message}"
    );
}

#[test]
fn another_version_is_refused_by_name() {
    let (_package, folder) = copy_of_model();
    fs::write(
        folder.join("meta.json"),
        r#"{"lang": "en", "name": "core_web_sm", "version": "3.7.1"}"#,
    )
    .unwrap();
    let (error, message) = failure(&folder);
    assert!(matches!(error, Error::UnsupportedModel { .. }));
    assert!(
        message.contains("en_core_web_sm 3.7.1") && message.contains("3.8.0"),
        "{message}"
    );
}

#[test]
fn each_missing_or_cut_off_file_is_named() {
    let (_package, folder) = copy_of_model();
    for file in FILES {
        let path = folder.join(file);
        let whole = fs::read(&path).unwrap();
        for kept in [0, whole.len() / 2, whole.len() - 3] {
            fs::write(&path, &whole[..kept]).unwrap();
            let (error, message) = failure(&folder);
            assert!(
                matches!(error, Error::DamagedModel { .. }) && message.contains(file),
                "{message}"
            );
        }
        fs::remove_file(&path).unwrap();
        let (error, message) = failure(&folder);
        assert!(
            matches!(error, Error::MissingModel(_)) && message.contains(file),
            "{message}"
        );
        fs::write(&path, whole).unwrap();
    }
}

#[test]
fn weights_of_another_shape_are_refused() {
    let (_package, folder) = copy_of_model();
    fs::copy(folder.join("ner/model"), folder.join("parser/model")).unwrap();
    let (_, message) = failure(&folder);
    assert!(
        message.contains("parser/model") && message.contains("shape"),
        "{message}"
    );
}

#[test]
fn altered_bytes_give_an_error_or_a_working_parser() {
    let (_package, folder) = copy_of_model();
    let text = crate::texts().join(" ");
    for file in [
        "tokenizer",
        "parser/moves",
        "parser/model",
        "ner/moves",
        "attribute_ruler/patterns",
    ] {
        let path = folder.join(file);
        let whole = fs::read(&path).unwrap();
        for (place, byte) in (7..whole.len())
            .step_by(whole.len() / 12)
            .zip([b'1', b'~', 0xdd, 0].into_iter().cycle())
        {
            let mut altered = whole.clone();
            altered[place] = byte;
            fs::write(&path, altered).unwrap();
            match Parser::load(&folder) {
                Ok(parser) => assert!(parser.parse(&text).unwrap().len() > 500),
                Err(error) => assert!(matches!(error, Error::DamagedModel { .. }), "{error}"),
            }
        }
        fs::write(&path, whole).unwrap();
    }
}
