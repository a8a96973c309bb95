package topics

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

func (p Properties) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	trusted, err := p.material(p["ssl.truststore.password"], "", "ssl.ca.location", "ssl.truststore.location", "ssl.ca.pem", "ssl.truststore.certificates")
	if err != nil {
		return nil, err
	}
	if trusted != nil {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(trusted) {
			return nil, errors.New("the trusted certificates (-tls-ca, or the truststore) hold no certificate")
		}
	}
	storePassword := p["ssl.keystore.password"]
	keyPassword := cmp.Or(p["ssl.key.password"], storePassword)
	chain, err := p.material(storePassword, keyPassword, "ssl.certificate.location", "ssl.keystore.location", "ssl.certificate.pem", "ssl.keystore.certificate.chain")
	if err != nil {
		return nil, err
	}
	key, err := p.material(storePassword, keyPassword, "ssl.key.location", "ssl.key.pem", "ssl.keystore.key")
	if err != nil {
		return nil, err
	}
	if chain != nil || key != nil {
		if key == nil {
			key = chain
		}
		certificate, err := tls.X509KeyPair(chain, key)
		if err != nil {
			return nil, fmt.Errorf("the client certificate and key: %w", err)
		}
		// As with Kafka's own clients, the broker judges it, whatever authorities it announces.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &certificate, nil }
	}
	if check, given := p["ssl.endpoint.identification.algorithm"]; given && !strings.EqualFold(strings.TrimSpace(check), "https") {
		ignoreHostName(config)
	}
	return config, nil
}

// ignoreHostName still checks that a trusted authority has signed the broker's certificate.
func ignoreHostName(config *tls.Config) {
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return &tls.CertificateVerificationError{Err: err}
		}
		return nil
	}
}

// material returns, as plain PEM, the first of the settings that is given. A setting whose name
// ends in .location names a PEM, JKS or PKCS #12 file, or a folder; any other holds PEM itself.
func (p Properties) material(storePassword, keyPassword string, names ...string) ([]byte, error) {
	for _, name := range names {
		value := p.get(name)
		if value == "" {
			continue
		}
		var err error
		data := []byte(pemBoundary.Replace(value))
		if strings.HasSuffix(name, ".location") {
			if data, err = readLocation(value); err != nil {
				return nil, err
			}
			name = value
		}
		var blocks []*pem.Block
		switch {
		case bytes.Contains(data, []byte("-----BEGIN")):
			blocks, err = readPEM(data, keyPassword)
		case bytes.HasPrefix(data, []byte("\xfe\xed\xfe\xed")):
			blocks, err = readJKS(data, storePassword, keyPassword)
		default:
			blocks, err = readPKCS12(data, storePassword)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", name, err)
		}
		text := []byte{}
		for _, block := range blocks {
			text = append(text, pem.EncodeToMemory(block)...)
		}
		return text, nil
	}
	return nil, nil
}

// readLocation returns a file, or the PEM certificates of all files in a folder.
func readLocation(path string) (certificates []byte, err error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return os.ReadFile(path)
	}
	for _, entry := range entries {
		// Such a folder also has subfolders, dangling links and keys that only root may read.
		name := filepath.Join(path, entry.Name())
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		text, _ := os.ReadFile(name)
		for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" {
				certificates = append(certificates, pem.EncodeToMemory(block)...)
			}
		}
	}
	if certificates == nil {
		return nil, fmt.Errorf("the folder %s holds no PEM certificate", path)
	}
	return certificates, nil
}

// pemBoundary restores the line ends that PEM loses when it is continued over lines of a properties file.
var pemBoundary = strings.NewReplacer("-----BEGIN", "\n-----BEGIN", "-----END", "\n-----END", "-----", "-----\n")

func readPEM(data []byte, keyPassword string) (blocks []*pem.Block, err error) {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "ENCRYPTED PRIVATE KEY" {
			key, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, []byte(keyPassword))
			if err != nil {
				return nil, errors.New("the private key is encrypted, and ssl.key.password does not open it")
			}
			if block, err = keyBlock(key); err != nil {
				return nil, err
			}
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

func keyBlock(key any) (*pem.Block, error) {
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	return &pem.Block{Type: "PRIVATE KEY", Bytes: encoded}, err
}

func certificateBlock(encoded []byte) *pem.Block {
	return &pem.Block{Type: "CERTIFICATE", Bytes: encoded}
}

// readJKS returns the first private key with its chain if keyPassword is given, and otherwise
// the trusted certificates.
func readJKS(data []byte, storePassword, keyPassword string) (blocks []*pem.Block, err error) {
	store := keystore.New(keystore.WithOrderedAliases())
	err = store.Load(bytes.NewReader(data), []byte(storePassword))
	// The password only seals the file. Given none, Java leaves the seal unchecked too.
	if err != nil && (storePassword != "" || !strings.Contains(err.Error(), "invalid digest")) {
		return nil, fmt.Errorf("is its password right? %w", err)
	}
	for _, alias := range store.Aliases() {
		if trusted, err := store.GetTrustedCertificateEntry(alias); err == nil && keyPassword == "" {
			blocks = append(blocks, certificateBlock(trusted.Certificate.Content))
		}
		if !store.IsPrivateKeyEntry(alias) || keyPassword == "" {
			continue
		}
		private, err := store.GetPrivateKeyEntry(alias, []byte(keyPassword))
		if err != nil {
			return nil, fmt.Errorf("is ssl.key.password right? %w", err)
		}
		for _, certificate := range private.CertificateChain {
			blocks = append(blocks, certificateBlock(certificate.Content))
		}
		return append(blocks, &pem.Block{Type: "PRIVATE KEY", Bytes: private.PrivateKey}), nil
	}
	return blocks, nil
}

func readPKCS12(data []byte, password string) (blocks []*pem.Block, err error) {
	certificates, err := pkcs12.DecodeTrustStore(data, password)
	if err != nil {
		key, leaf, authorities, err := pkcs12.DecodeChain(data, password)
		if err != nil {
			return nil, err
		}
		block, err := keyBlock(key)
		if err != nil {
			return nil, err
		}
		blocks, certificates = append(blocks, block), append([]*x509.Certificate{leaf}, authorities...)
	}
	for _, certificate := range certificates {
		blocks = append(blocks, certificateBlock(certificate.Raw))
	}
	return blocks, nil
}
