//! The guests that the executable holds. Each is a `static`, since a `const` would be copied into
//! every part of the program that names it.

pub struct Embedded {
    pub bytes: &'static [u8],
    pub sha256: &'static str,
}

macro_rules! embed {
    ($name:literal) => {
        Embedded {
            bytes: include_bytes!(concat!("../../components/", $name, ".wasm")),
            sha256: env!(concat!("SHA256_OF_", $name)),
        }
    };
}

pub static POLICY: Embedded = embed!("policy");
pub static INVENTORY: Embedded = embed!("inventory");
pub static PLANS: [(&str, Embedded); 2] = [
    ("memory", embed!("memory")),
    ("assembly", embed!("assembly")),
];
