@echo off
rem Runs start.ps1, for clients and shells that cannot start a PowerShell script themselves.
powershell.exe -NoLogo -NoProfile -NonInteractive -ExecutionPolicy Bypass -File "%~dp0start.ps1" %*
exit /b %ERRORLEVEL%
