@echo off
rem Runs the forelog command. It needs Java 17 or later, in JAVA_HOME or on the PATH.
rem FORELOG_OPTS holds options for the JVM, such as -Xmx64m.
setlocal
set "FORELOG_JAVA=java"
if defined JAVA_HOME set "FORELOG_JAVA=%JAVA_HOME%\bin\java"

rem The JVM would write its warnings among the records.
"%FORELOG_JAVA%" -Xlog:all=off:stdout -Xlog:all=warning:stderr -XX:+DisplayVMOutputToStderr %FORELOG_OPTS% -jar "%~dp0..\lib\forelog.jar" %*
exit /b %ERRORLEVEL%
