fn main() -> std::process::ExitCode {
    crate::cli::entry::main()
}
