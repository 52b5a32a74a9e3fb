//! The scanner, the rewriting and the evaluator. Whatever they accept must survive being written.
#![no_main]

use tfvarsync::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Value::from_hcl(text) {
        Ok(value) => {
            let written = value.to_string();
            assert_eq!(
                Value::from_hcl(&written).map(|again| again.to_string()),
                Ok(written)
            );
        }
        Err(error) => assert!(!error.to_string().contains('\x1b')),
    }
});
