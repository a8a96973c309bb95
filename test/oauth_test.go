//go:build system

package test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"example.com/strata/internal/testkit"
	"example.com/strata/topics"
)

// An identityProvider signs tokens for the client admin, whose audience is the scope asked for.
type identityProvider struct {
	*httptest.Server
	key             *rsa.PrivateKey
	seconds, issued atomic.Int64
}

func newIdentityProvider(t *testing.T) *identityProvider {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testkit.Check(t, err)
	p, routes := &identityProvider{key: key}, http.NewServeMux()
	p.seconds.Store(600)
	routes.HandleFunc("POST /token", p.issue)
	routes.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"RSA","kid":"1","alg":"RS256","use":"sig","e":"AQAB","n":%q}]}`, base64.RawURLEncoding.EncodeToString(key.N.Bytes()))
	})
	p.Server = httptest.NewServer(routes)
	t.Cleanup(p.Close)
	// Kafka 4 fetches keys only from addresses that its JVM allows.
	t.Setenv("JDK_JAVA_OPTIONS", "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls="+p.URL+"/keys")
	return p
}

func (p *identityProvider) issue(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if id, password, _ := r.BasicAuth(); id != "admin" || password != secret {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, `{"error":"invalid_client"}`)
		return
	}
	encode, now, life := base64.RawURLEncoding.EncodeToString, time.Now().Unix(), p.seconds.Load()
	claims := fmt.Appendf(nil, `{"sub":"admin","iss":"mock","aud":%q,"iat":%d,"exp":%d}`, r.FormValue("scope"), now, now+life+1)
	text := encode([]byte(`{"alg":"RS256","kid":"1"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(text))
	signature, _ := rsa.SignPKCS1v15(nil, p.key, crypto.SHA256, digest[:]) // Without one, the broker refuses.
	p.issued.Add(1)
	fmt.Fprintf(w, `{"access_token":"%s.%s","token_type":"Bearer","expires_in":%d}`, text, encode(signature), life)
}

// outlastTokens keeps one client at work over the lives of several tokens, at the end of each of
// which the broker ends the session.
func (p *identityProvider) outlastTokens(t *testing.T, address, topic string) {
	p.seconds.Store(2)
	config, err := topics.Properties{
		"bootstrap.servers": address, "security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "OAUTHBEARER", "sasl.oauthbearer.token.endpoint.url": p.URL + "/token",
		"sasl.oauthbearer.client.id": "admin", "sasl.oauthbearer.client.secret": secret, "sasl.oauthbearer.scope": "kafka",
	}.Config()
	testkit.Check(t, err)
	client, err := topics.Connect(t.Context(), config)
	testkit.Check(t, err)
	defer client.Close()
	before := p.issued.Load()
	for end := time.Now().Add(4 * time.Second); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		testkit.Check(t, client.Print(t.Context(), topic, false, nil, func([]byte) error { return nil }))
	}
	if renewed := p.issued.Load() - before; renewed == 0 || renewed > 10 {
		t.Errorf("the token was renewed %d times", renewed)
	}
}
