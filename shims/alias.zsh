# Source this from ~/.zshrc. Unlike the shim, an alias reaches only the commands that you type.
alias cdk='CDKX_SHIM=1 cdkx'
