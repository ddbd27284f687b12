//! The `cogflow` command.

fn main() -> std::process::ExitCode {
    cogflow::cli::main()
}
