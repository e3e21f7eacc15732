//! Runs a small kernel on the driver that Cargo has just built. No loader or OpenCL header is needed.

use oxcl_conformance::client::{Info, Range, Session, Target};

const SOURCE: &str = "
kernel void saxpy(float a, global const float* x, global float* y) {
    size_t i = get_global_id(0);
    y[i] = a * x[i] + y[i];
}";

fn main() -> anyhow::Result<()> {
    let driver = std::env::current_exe()?.with_file_name("../deps").join(oxcl_os::library::DRIVER);
    let session = Session::new(Target { driver: Some(driver), ..Target::default() }.connect()?)?;
    let platform = session.platform.info_text(opencl_sys::CL_PLATFORM_NAME)?;
    println!("{platform}: {}", session.device.info_text(opencl_sys::CL_DEVICE_NAME)?);

    let numbers: Vec<f32> = (0..1_000_000).map(|number| number as f32).collect();
    let (x, y) = (session.buffer(&numbers)?, session.buffer(&vec![1f32; numbers.len()])?);
    session.run(&session.build(SOURCE, "")?, "saxpy", &[&2f32, &x, &y], &Range::items(numbers.len()))?;

    let results: Vec<f32> = session.read(&y)?;
    anyhow::ensure!(results.iter().zip(&numbers).all(|(y, x)| *y == 2.0 * x + 1.0), "wrong results");
    println!("2x + 1 for {} numbers: {:?} ...", results.len(), &results[..5]);
    Ok(())
}
