package browser

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/causyne/causyne/sdk"
)

// The variables by which the user names programs.
const (
	driverVariable   = "PLAYWRIGHT_DRIVER_PATH"
	nodeVariable     = "PLAYWRIGHT_NODEJS_PATH"
	chromeVariable   = "CAUSYNE_CHROME_EXECUTABLE"
	camoufoxVariable = "CAUSYNE_CAMOFOX_EXECUTABLE"
)

// install is a usual place of a browser that is not on PATH: a folder to let into the jail, and a glob within it.
type install struct {
	folder, program string
	camoufox        bool
}

// installs are in the order of preference.
func installs() []install {
	return []install{
		{folder: "/Applications/Google Chrome.app", program: "Contents/MacOS/Google Chrome"},
		{folder: "/Applications/Chromium.app", program: "Contents/MacOS/Chromium"},
		{folder: "~/.cache/ms-playwright", program: "chromium-*/chrome-linux*/chrome"},
		{folder: "~/.cache/camoufox", program: "camoufox-bin", camoufox: true},
		{folder: "~/Library/Caches/camoufox", program: "Camoufox.app/Contents/MacOS/camoufox", camoufox: true},
	}
}

// findingCapabilities are those that findPrograms needs.
func findingCapabilities() []sdk.Capability {
	var capabilities []sdk.Capability
	for _, variable := range []string{driverVariable, nodeVariable, chromeVariable, camoufoxVariable} {
		capabilities = append(capabilities, sdk.Capability("env:"+variable))
	}
	for _, place := range installs() {
		capabilities = append(capabilities, sdk.Capability("read:"+place.folder))
	}
	return capabilities
}

// programs are the paths of all that a launch needs.
type programs struct {
	driver, node, browser string
	camoufox              bool
}

// findPrograms reports all that is missing at once. It downloads nothing.
func findPrograms(setup *sdk.Setup) (found programs, _ error) {
	var driverErr, nodeErr, browserErr error
	found.driver, driverErr = findDriver(setup)
	found.node, nodeErr = findNode(found.driver)
	found.browser, found.camoufox, browserErr = findBrowser()
	return found, errors.Join(driverErr, nodeErr, browserErr)
}

// findDriver looks where the user says, or else in the plugin's folder, which enabling it fills.
func findDriver(setup *sdk.Setup) (string, error) {
	named := os.Getenv(driverVariable)
	dir := cmp.Or(named, setup.Dir)
	if _, err := os.Stat(filepath.Join(dir, "package", "cli.js")); err == nil && filepath.IsAbs(dir) {
		return dir, nil
	}
	if named != "" {
		return "", fmt.Errorf("%s is %s, which has no package/cli.js; set it to the absolute path of a folder that has playwright-core unpacked as package/, or unset it", driverVariable, named)
	}
	return "", errors.New("the Playwright driver is not installed; `causyne plugin enable browser` fetches it")
}

func findNode(driver string) (string, error) {
	if named := os.Getenv(nodeVariable); named != "" {
		return namedProgram(nodeVariable, named)
	}
	for _, name := range []string{filepath.Join(driver, "node"), "node", "nodejs"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("the browser needs Node.js 20 or later, and there is no node on PATH; install it, or set %s", nodeVariable)
}

func findBrowser() (path string, camoufox bool, err error) {
	for _, variable := range []string{camoufoxVariable, chromeVariable} {
		if named := os.Getenv(variable); named != "" {
			path, err = namedProgram(variable, named)
			return path, variable == camoufoxVariable, err
		}
	}
	for _, name := range []string{"google-chrome", "google-chrome-stable", "chromium", "chromium-browser"} {
		if path, err := exec.LookPath(name); err == nil && !startsSnap(path) {
			return path, false, nil
		}
	}
	for _, place := range installs() {
		folder := strings.Replace(place.folder, "~", os.Getenv("HOME"), 1)
		if matches, _ := filepath.Glob(filepath.Join(folder, place.program)); len(matches) > 0 {
			return slices.Max(matches), place.camoufox, nil
		}
	}
	return "", false, fmt.Errorf("no browser was found, and none is ever downloaded; install Chromium or Google Chrome (a snap or Flatpak cannot start in the jail), or set %s or %s",
		chromeVariable, camoufoxVariable)
}

func namedProgram(variable, path string) (string, error) {
	found, err := exec.LookPath(path)
	if err != nil {
		return "", fmt.Errorf("%s is %s, which cannot be run: %w; correct it, or unset it", variable, path, errors.Unwrap(err))
	}
	return found, nil
}

// startsSnap knows Ubuntu's chromium-browser, a short script that only hands over to a snap.
func startsSnap(path string) bool {
	const maxScript = 16 << 10
	if info, err := os.Stat(path); err != nil || info.Size() > maxScript {
		return false
	}
	script, _ := os.ReadFile(path) // what cannot be read may still run
	return strings.Contains(string(script), "/snap/bin/")
}
