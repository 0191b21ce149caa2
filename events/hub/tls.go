package hub

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/harness/harness/events/atomicfile"
)

const (
	certFile = "cert.pem"
	keyFile  = "key.pem"
)

var errWrongHub = errors.New("the server's TLS key is not that of the hub that was joined")

func isLoopback(host string) bool {
	ip := net.ParseIP(host)
	return host == "localhost" || (ip != nil && ip.IsLoopback())
}

// pinned trusts one key and no authority, so a hub needs neither a name nor a renewed certificate.
func pinned(pin []byte) *tls.Config {
	return &tls.Config{
		MinVersion:         tls.VersionTLS13,
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !bytes.Equal(pinOf(state.PeerCertificates[0]), pin) {
				return errWrongHub
			}
			return nil
		},
	}
}

func pinOf(cert *x509.Certificate) []byte {
	sum := sha256.Sum256(cert.RawSubjectPublicKeyInfo)
	return sum[:]
}

// writeCertificate writes a self-signed certificate for the hosts. The key stays the same, and so does the pin.
func (h *Hub) writeCertificate(hosts []string) (pin []byte, err error) {
	key, err := h.tlsKey()
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "harness hub"},
		NotBefore: time.Now().AddDate(0, 0, -1), NotAfter: time.Now().AddDate(30, 0, 0),
		IsCA: true, BasicConstraintsValid: true,
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("make the hub's certificate: %w", err)
	}
	cert, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	return pinOf(cert), atomicfile.WritePrivate(h.path(certFile), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// tlsKey loads the key, or makes it the first time.
func (h *Hub) tlsKey() (*ecdsa.PrivateKey, error) {
	text, err := os.ReadFile(h.path(keyFile))
	if block, _ := pem.Decode(text); block != nil {
		return x509.ParseECPrivateKey(block.Bytes)
	} else if err == nil {
		return nil, fmt.Errorf("%s is damaged: restore it from a backup", h.path(keyFile))
	} else if !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("read the hub's TLS key: %w", err)
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return nil, err
	}
	return key, atomicfile.WritePrivate(h.path(keyFile), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
}
