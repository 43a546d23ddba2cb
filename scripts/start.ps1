# Builds fofa-mcp if its source has changed, then runs it with these arguments.
# stdin and stdout belong to the MCP client, so the build gets neither.
$ErrorActionPreference = 'Stop'

$root = Split-Path -Parent $PSScriptRoot
$suffix = if ($env:OS -eq 'Windows_NT') { '.exe' } else { '' }
# Always in the checkout, whatever CARGO_TARGET_DIR says: that is how the binary finds .env.
$binary = Join-Path $root "target/release/fofa-mcp$suffix"
# Dated when the last good build began, so an edit made during a build is not missed.
$stamp = Join-Path $root 'target/release/fofa-mcp.built'

function Test-Current {
    if (-not (Test-Path -LiteralPath $binary) -or -not (Test-Path -LiteralPath $stamp)) { return $false }
    $built = [IO.File]::GetLastWriteTimeUtc($stamp)
    $sources = 'Cargo.toml', 'Cargo.lock', 'host', 'guest', 'wit' | ForEach-Object { Join-Path $root $_ }
    $items = @(Get-Item -LiteralPath $sources)
    $items += $items | Where-Object PSIsContainer | Get-ChildItem -Recurse
    -not ($items | Where-Object LastWriteTimeUtc -GT $built)
}

# Not the call operator: in Windows PowerShell it drops the quotes from an argument such as title="a b".
function New-StartInfo([string] $Program, [string[]] $Arguments) {
    $quoted = $Arguments | ForEach-Object { '"' + ($_ -replace '(\\*)"', '$1$1\"' -replace '(\\+)$', '$1$1') + '"' }
    $info = [Diagnostics.ProcessStartInfo]::new($Program, $quoted -join ' ')
    $info.UseShellExecute = $false
    $info.WorkingDirectory = (Get-Location -PSProvider FileSystem).ProviderPath
    $info
}

function Invoke-Build {
    # Desktop clients may have been started before rustup changed PATH.
    $cargoHome = if ($env:CARGO_HOME) { $env:CARGO_HOME } else { Join-Path $HOME '.cargo' }
    $cargo = Get-Command cargo, (Join-Path $cargoHome "bin/cargo$suffix") -CommandType Application -ErrorAction Ignore
    if (-not $cargo) {
        [Console]::Error.WriteLine('fofa-mcp is built with cargo, which was not found. Install Rust from https://rustup.rs and start again.')
        exit 127
    }
    $info = New-StartInfo @($cargo)[0].Path ('build', '--release', '--locked', '--target-dir', 'target')
    $info.WorkingDirectory = $root
    $info.RedirectStandardInput = $true
    $info.RedirectStandardOutput = $true
    # Dependencies' build scripts have no business with the keys.
    Get-ChildItem Env:FOFA_KEY* | ForEach-Object { $info.EnvironmentVariables.Remove($_.Name) }

    $began = [DateTime]::UtcNow
    $build = [Diagnostics.Process]::Start($info)
    $build.StandardInput.Close()
    $build.StandardOutput.BaseStream.CopyTo([Console]::OpenStandardError())
    $build.WaitForExit()
    if ($build.ExitCode -ne 0) { exit $build.ExitCode }
    [IO.File]::WriteAllText($stamp, '')
    [IO.File]::SetLastWriteTimeUtc($stamp, $began)
}

if (-not (Test-Current)) { Invoke-Build }
$server = [Diagnostics.Process]::Start((New-StartInfo $binary $args))
$server.WaitForExit()
exit $server.ExitCode
