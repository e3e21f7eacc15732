fn main() {
    // Our own references to exported names must not resolve to the loader's functions, which would call us back.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    // Threads and fork handlers run this library's code until the process ends.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
