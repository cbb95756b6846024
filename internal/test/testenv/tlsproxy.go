package testenv

import (
	"fmt"
	"os/exec"
	"testing"
)

// nginxConfig runs one process that writes only in its own folder. The location block is what users need.
const nginxConfig = `daemon off;
master_process off;
user root; # or else it looks for a group that Debian lacks; it changes to no user, as it has no workers
pid nginx.pid;
events {}
http {
	access_log off;
	client_body_temp_path temp;
	proxy_temp_path temp;
	fastcgi_temp_path temp;
	scgi_temp_path temp;
	uwsgi_temp_path temp;
	server {
		listen %s ssl http2;
		ssl_certificate certificate.pem;
		ssl_certificate_key key.pem;
		location / {
			proxy_pass http://%s;
			proxy_http_version 1.1;
			proxy_set_header Host $http_host;
			proxy_set_header X-Forwarded-Proto $scheme;
			proxy_set_header Upgrade $http_upgrade;
			proxy_set_header Connection $http_connection;
		}
	}
}
`

// StartTLSProxy puts nginx, on loopback, in front of the HTTP server at a host:port, until the test ends.
// It returns the proxy's URL. Its certificate is self-signed, so a client must be told to accept it.
func StartTLSProxy(t testing.TB, backend string) (url string) {
	t.Helper()
	path := Tool(t, "nginx")
	address, folder := fmt.Sprint("127.0.0.1:", FreePort(t)), t.TempDir()
	writeCertificate(t, folder)
	writeFile(t, folder, "nginx.conf", fmt.Appendf(nil, nginxConfig, address, backend))
	startListener(t, exec.Command(path, "-p", folder, "-c", "nginx.conf", "-e", "stderr"), address)
	return "https://" + address
}
