@echo off
rem Builds fofa-mcp if its source has changed, then runs it with these arguments.
rem stdin and stdout belong to the MCP client, so the build gets neither.
setlocal DisableDelayedExpansion
rem Always in the checkout, whatever CARGO_TARGET_DIR says: that is how the binary finds .env.
set "FOFA_MCP_BINARY=%~dp0..\target\release\fofa-mcp.exe"
call :build <nul 1>&2
if errorlevel 1 exit /b %ERRORLEVEL%
endlocal
"%~dp0..\target\release\fofa-mcp.exe" %*
exit /b %ERRORLEVEL%

:build
setlocal
rem Desktop clients may have been started before rustup changed PATH.
if not defined CARGO_HOME set "CARGO_HOME=%USERPROFILE%\.cargo"
set "PATH=%PATH%;%CARGO_HOME%\bin"
set "cargo="
for %%c in (cargo.cmd cargo.exe) do if not "%%~$PATH:c"=="" set "cargo=%%~$PATH:c"
if not defined cargo goto without_cargo
rem Dependencies' build scripts have no business with the keys.
for /f "delims==" %%v in ('set') do call :unset_if_key "%%v"
cd /d "%~dp0.."
call "%cargo%" build --quiet --release --locked --target-dir target
exit /b %ERRORLEVEL%

:without_cargo
if exist "%FOFA_MCP_BINARY%" exit /b 0
echo fofa-mcp is built with cargo, which was not found. Install Rust from https://rustup.rs and start again.
exit /b 127

:unset_if_key
set "name=%~1"
if /i "%name:~0,8%"=="FOFA_KEY" set "%~1="
exit /b 0
