fn main() -> std::process::ExitCode {
    cdkx::entry::main()
}
