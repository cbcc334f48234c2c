# Source this from config.fish. Unlike the shim, it reaches only the commands that you type.
function cdk --wraps cdkx --description 'cdk, guarded by cdkx'
    env CDKX_SHIM=1 cdkx $argv
end
