package replay

import (
	"context"

	"github.com/harness/harness/ingest"
	"github.com/harness/harness/projections"
)

// sharedDigest digests the views that the shared events alone give.
func sharedDigest(_ context.Context, p *ingest.Pipeline, _ *projections.Snapshot, _ Moment) (digest string, err error) {
	views, err := newScratch(p.Home(), nil)
	if err != nil {
		return "", err
	}
	defer views.remove()
	err = views.read(func(s *projections.Snapshot) error {
		digest, err = s.Digest()
		return err
	})
	return digest, err
}
