fn main() -> std::process::ExitCode {
    mcpdesk::cli::run(std::env::args_os().collect())
}
