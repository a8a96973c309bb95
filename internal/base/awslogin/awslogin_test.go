package awslogin

import (
	"testing"

	"example.com/strata/internal/testkit"
)

func TestVariablesComeFirstAndAMissingProfileIsRefused(t *testing.T) {
	testkit.WithoutAWS(t)
	if found, err := Find(""); found != nil || err != nil {
		t.Errorf("%v, %v", found, err)
	}
	_, err := Find("work")
	testkit.Fails(t, err, `profile "work"`)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", testkit.File(t, "credentials", "[work]\naws_access_key_id=file\naws_secret_access_key=x\n"))
	for _, want := range []string{"file", "variable"} {
		found, err := Find("work")
		testkit.Check(t, err)
		if value, _ := found.GetWithContext(nil); value.AccessKeyID != want {
			t.Errorf("got %q, want %q", value.AccessKeyID, want)
		}
		t.Setenv("AWS_ACCESS_KEY_ID", "variable")
		t.Setenv("AWS_SECRET_ACCESS_KEY", "x")
	}
}
