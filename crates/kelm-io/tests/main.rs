//! Reading and writing files as users save them.

use std::fs;
use std::io;
use std::ops::ControlFlow;

use kelm_io::{
    Error, Format, ModelFiles, Progress, extension, json_lines, read_text, write_atomic,
};

#[test]
fn compressed_files_round_trip_and_a_cut_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let text = "Ceres ⚳ is round.\n".repeat(500);
    for name in ["a.txt.gz", "new/a.TXT.BZ2"] {
        let path = folder.path().join(name);
        write_atomic(&path, |out| out.write_all(text.as_bytes())).unwrap();
        assert_eq!(
            (read_text(&path).unwrap(), extension(&path)),
            (text.clone(), "txt".into())
        );
        let bytes = fs::read(&path).unwrap();
        assert!(bytes.len() < text.len() / 10);
        fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
        assert!(
            matches!(read_text(&path), Err(Error::CutOff { .. })),
            "{name}"
        );
    }
}

#[test]
fn utf16_is_decoded_and_other_bytes_are_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let utf16: Vec<u8> = "\u{feff}Gödel"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    fs::write(&file, utf16).unwrap();
    assert_eq!(read_text(&file).unwrap(), "Gödel");
    for bytes in [&b"G\xf6del"[..], b"ELF\0\0\x01"] {
        fs::write(&file, bytes).unwrap();
        assert!(matches!(read_text(&file), Err(Error::NotText { .. })));
    }
}

#[test]
fn json_rows_keep_their_line_numbers() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "\u{feff}1\r\n\r\nnope\r\n4").unwrap();
    let rows: Vec<_> = json_lines::<u8>(&file).unwrap().collect();
    assert!(matches!(
        rows[..],
        [Ok((1, 1)), Err(Error::Line { line: 3, .. }), Ok((4, 4))]
    ));
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept");
    fs::write(&path, "old").unwrap();
    let failed = write_atomic(&path, |out| {
        out.write_all(b"new").and(Err(io::Error::other("full")))
    });
    assert!(failed.unwrap_err().to_string().contains("kept: full"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_private_file_behind_a_link_stays_private_and_linked() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&file, &link).unwrap();
    write_atomic(&link, |out| out.write_all(b"new")).unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), "new");
    assert_eq!(
        fs::metadata(&file).unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn older_versions_open_and_newer_or_foreign_ones_do_not() {
    let format = Format {
        name: "graph",
        version: 2,
    };
    format.check("f", "graph", 1).unwrap();
    assert!(matches!(
        format.check("f", "graph", 3),
        Err(Error::Version { found: 3, .. })
    ));
    assert!(matches!(
        format.check("f", "index", 2),
        Err(Error::WrongFormat { .. })
    ));
}

#[test]
fn a_callback_cancels() {
    let progress = Progress::new(|step| {
        if step.done < 2 {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    progress.report("work", 1, None).unwrap();
    assert!(matches!(
        progress.report("work", 2, None),
        Err(Error::Cancelled)
    ));
}

#[test]
fn a_missing_folder_or_file_is_named_without_asking_the_hub() {
    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(
        ModelFiles::new(folder.path().join("typo")),
        Err(Error::NoModel { .. })
    ));
    let missing = ModelFiles::new(&folder).unwrap().get("config.json");
    assert!(matches!(missing, Err(Error::MissingModelFile { file, .. }) if file == "config.json"));
}
