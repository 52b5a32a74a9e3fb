//! The readers of variable files.
#![no_main]

use tfvarsync::{Format, VariableFile};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for format in [Format::Tfvars, Format::Json, Format::Dotenv, Format::Shell] {
        match VariableFile::parse("input", text, format) {
            Ok(file) => assert!(file.values().all(|(_, value)| value.is_known())),
            Err(error) => assert!(!error.to_string().contains('\x1b')),
        }
    }
});
