package topics

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/strata/internal/kafkatest"
	"example.com/strata/internal/testkit"
)

// A provider issues numbered tokens, and a fake broker takes only the newest, for a short session.
type provider struct {
	settings string

	mutex     sync.Mutex
	issued    int
	valid     string
	status    int
	presented []string
}

func newProvider(t *testing.T) *provider {
	p, cluster := &provider{}, kafkatest.NewFake(t, kfake.NumBrokers(1))
	cluster.Create("t", 1)
	server := httptest.NewTLSServer(http.HandlerFunc(p.issue))
	t.Cleanup(server.Close)
	authority := testkit.File(t, "ca.pem", string(pem.EncodeToMemory(certificateBlock(server.Certificate().Raw))))
	p.settings = fmt.Sprintf("bootstrap.servers=%s\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url=%s\nhttps.ca.location=%s\n",
		cluster.Address, server.URL, authority)
	cluster.Fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.Fake.KeepControl()
		if login, isLogin := request.(*kmsg.SASLAuthenticateRequest); isLogin {
			return p.judge(login), nil, true
		}
		return request.ResponseKind(), nil, request.Key() == int16(kmsg.SASLHandshake)
	})
	return p
}

func (p *provider) issue(w http.ResponseWriter, r *http.Request) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	w.Header().Set("Content-Type", "application/json")
	id, secret, _ := r.BasicAuth()
	switch {
	case p.status != 0:
		w.WriteHeader(p.status)
	case id != "me" || secret != "s3cret" || r.FormValue("scope") != "read write" || r.FormValue("grant_type") != "client_credentials":
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, secret+r.FormValue("client_secret"))
	default:
		p.issued++
		p.valid = fmt.Sprint("token", p.issued)
		fmt.Fprintf(w, `{"access_token":%q,"expires_in":3600}`, p.valid)
	}
}

func (p *provider) judge(login *kmsg.SASLAuthenticateRequest) kmsg.Response {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.presented = append(p.presented, string(login.SASLAuthBytes))
	response := login.ResponseKind().(*kmsg.SASLAuthenticateResponse)
	response.SessionLifetimeMillis = 1
	if !strings.Contains(string(login.SASLAuthBytes), "Bearer "+p.valid+"\x01") {
		response.SASLAuthBytes = []byte(`{"status":"invalid_token"}`)
	}
	return response
}

func (p *provider) change(edit func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	edit()
}

func (p *provider) connect(t *testing.T, more string) (*Client, error) {
	config, err := configOf(t, p.settings+more)
	testkit.Check(t, err)
	client, err := Connect(t.Context(), config)
	if err == nil {
		t.Cleanup(client.Close)
	}
	return client, err
}

const librdkafkaLogin = "sasl.oauthbearer.client.id=me\nsasl.oauthbearer.client.secret=s3cret\nsasl.oauthbearer.scope=read write\nsasl.oauthbearer.extensions=pool=p,logicalCluster=c\n"

func TestOAuthSettingsOfBothClients(t *testing.T) {
	const javaLogin = `sasl.jaas.config=OAuthBearerLoginModule required clientId="me" clientSecret="s3cret" scope="read write" extension_logicalCluster="c" extension_pool='p';`
	for _, login := range []string{librdkafkaLogin, javaLogin} {
		p := newProvider(t)
		_, err := p.connect(t, login)
		testkit.Check(t, err)
		p.change(func() {
			if p.presented[0] != "n,,\x01auth=Bearer token1\x01logicalCluster=c\x01pool=p\x01\x01" {
				t.Errorf("%q", p.presented)
			}
		})
	}
}

func TestTokensAreKeptAndRenewed(t *testing.T) {
	p := newProvider(t)
	client, err := p.connect(t, librdkafkaLogin)
	testkit.Check(t, err)
	usesToken := func(number int, why string) {
		t.Helper()
		time.Sleep(2 * time.Millisecond) // The session ends.
		_, err := client.partitions(t.Context(), "t")
		testkit.Check(t, err)
		p.change(func() {
			if last := p.presented[len(p.presented)-1]; p.issued != number || !strings.Contains(last, fmt.Sprint("token", number)) {
				t.Errorf("%s: %d tokens, and the last login was %q", why, p.issued, last)
			}
		})
	}
	usesToken(1, "while it is young")
	client.tokens.renewAt = time.Now()
	usesToken(2, "when it is old")
	p.change(func() { p.valid = "" })
	usesToken(3, "when it is revoked")
	p.change(func() { p.status = http.StatusServiceUnavailable })
	client.tokens.renewAt = time.Now()
	usesToken(3, "while the provider is down")
	client.tokens.token.Expiry, client.config.Patience = time.Now(), 50*time.Millisecond
	time.Sleep(2 * time.Millisecond)
	if _, err := client.partitions(t.Context(), "t"); !errors.Is(err, ErrUnreachable) || !strings.Contains(err.Error(), "endpoint") {
		t.Errorf("when it has expired meanwhile: %v", err)
	}
}

func TestOAuthRefusalsNameTheCauseAndNoSecret(t *testing.T) {
	p := newProvider(t)
	for more, want := range map[string]string{"sasl.password=s3cret-not": "invalid_client", "https.ca.location=": "https.ca.location"} {
		_, err := p.connect(t, librdkafkaLogin+more)
		if testkit.Fails(t, err, want); strings.Contains(err.Error(), "s3cret") || errors.Is(err, ErrUnreachable) {
			t.Error(err)
		}
	}
}
