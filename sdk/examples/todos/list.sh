#!/bin/sh
# The working folder is the workspace. Stdout is the result, and a non-zero exit is an error.
grep -rnIE --exclude-dir=.git --exclude-dir=node_modules 'TODO|FIXME' . || echo "There are none."
