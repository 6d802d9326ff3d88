package secret

import (
	"maps"
	"slices"
	"strings"
)

// basics say who and where the user is. A server gets the real environment's, even if a manifest names them.
var basics = []string{"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TMP", "TEMP", "TZ", "LANG", "LANGUAGE"}

// usual is what else a program needs to start, in upper case. A tool's variables are
// listed one by one, since its prefix also covers its tokens, as in UV_PUBLISH_TOKEN.
var usual = []string{
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
	"NODE_PATH", "NVM_DIR", "NVM_BIN", "VOLTA_HOME", "PNPM_HOME", "BUN_INSTALL", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR",
	"NPM_CONFIG_PREFIX", "NPM_CONFIG_CACHE", "NPM_CONFIG_REGISTRY", "NPM_CONFIG_USERCONFIG", "NPM_CONFIG_CAFILE",
	"VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYTHONPATH", "PYTHONHOME", "PIPX_HOME", "PIP_INDEX_URL", "PIP_CERT",
	"UV_CACHE_DIR", "UV_TOOL_DIR", "UV_PYTHON", "UV_PYTHON_INSTALL_DIR", "UV_NATIVE_TLS", "UV_INDEX_URL", "UV_DEFAULT_INDEX",
	"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY", "CONTAINER_HOST",
	"JAVA_HOME", "DOTNET_ROOT", "GOROOT", "GOPATH", "LD_LIBRARY_PATH", "DISPLAY", "WAYLAND_DISPLAY",
}

func isUsual(name string) bool {
	return slices.Contains(basics, name) || slices.Contains(usual, strings.ToUpper(name)) ||
		strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "XDG_")
}

// ForCommand returns a command's environment: all but the withheld variables, and more.
func (e *Env) ForCommand(more map[string]string) []string {
	values := maps.Clone(e.values)
	for _, name := range e.withheld {
		delete(values, name)
	}
	maps.Copy(values, more)
	return asEnviron(values)
}

// ForServer returns an MCP server's environment: the named variables, and those of the
// usual and the plain ones that are no secret. So nothing from .env is in it unless it is named.
func (e *Env) ForServer(named map[string]string) []string {
	values := map[string]string{}
	for name, value := range e.values {
		_, secret := e.secrets[name]
		if slices.Contains(basics, name) && e.inherited[name] != "" {
			secret = false
		}
		if !secret && !slices.Contains(e.withheld, name) && (isUsual(name) || slices.Contains(e.plain, name)) {
			values[name] = value
		}
	}
	maps.Copy(values, named)
	return asEnviron(values)
}

// asEnviron never returns nil, which would make a process inherit everything.
func asEnviron(values map[string]string) []string {
	environ := make([]string, 0, len(values))
	for name, value := range values {
		environ = append(environ, name+"="+value)
	}
	slices.Sort(environ)
	return environ
}
