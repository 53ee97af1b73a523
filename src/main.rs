/// A command on a large company makes many small values. With the system's allocator it takes half as long again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    mcpdesk::cli::run(std::env::args_os().collect())
}
