//! Cuts the manual's Rust into files that main.rs includes, so that what runs is what it says.
use std::{env, fs, path::Path};

const MANUAL: &str = "../../../docs";

/// Each file, and a word that only its block has.
const BLOCKS: [(&str, &str); 7] = [
    ("helper", "pub fn snapshot"),
    ("execution", "interpreter.run"),
    ("data", "create_checkpoint("),
    ("history", "list_checkpoints"),
    ("lineage", "compute_delta"),
    ("devices", "devices_"),
    ("compile", "compile_differentiable"),
];

fn text_in(folder: &Path) -> std::io::Result<String> {
    let mut text = String::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            text += &text_in(&path)?;
        } else if path.extension().is_some_and(|extension| extension == "md") {
            text += &fs::read_to_string(path)?;
        }
    }
    Ok(text)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed={MANUAL}");
    let manual = text_in(Path::new(MANUAL))?;
    for (name, word) in BLOCKS {
        let mut blocks = manual
            .split("```rust\n")
            .skip(1)
            .filter_map(|rest| rest.split("```").next());
        let code = blocks.find(|code| code.contains(word)).ok_or(word)?;
        let code = if name == "helper" {
            code.to_string()
        } else {
            format!("{{\n{code}}}")
        };
        fs::write(
            Path::new(&env::var("OUT_DIR")?).join(format!("{name}.rs")),
            code,
        )?;
    }
    Ok(())
}
