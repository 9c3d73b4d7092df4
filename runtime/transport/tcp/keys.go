package tcp

import (
	"crypto/ecdh"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"tallympi/runtime/transport"
	"tallympi/runtime/wire"
)

// keyring knows which secret this rank has in common with a peer. No secret ever travels on a link:
//
//	a rank of this job            the job's secret, which comes through the launcher
//	the client of a port          the port's secret, which is part of the port's name
//	any other process             one that the two work out from the public keys on their cards (X25519),
//	                              once each has been introduced to the other over a link that it trusts
type keyring struct {
	self        wire.Process
	job         []byte
	invitations []string
	private     *ecdh.PrivateKey
	directory   transport.Directory
}

func newKeyring(self wire.Process, directory transport.Directory) (keyring, error) {
	private, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		return keyring{}, fmt.Errorf("cannot make a key for TCP: %w", err)
	}
	return keyring{self: self, private: private, directory: directory}, nil
}

func (k *keyring) public() []byte { return k.private.PublicKey().Bytes() }

func (k *keyring) invite() string {
	secret := rand.Text()
	k.invitations = append(k.invitations, secret)
	return secret
}

func (k *keyring) revoke(secret string) {
	k.invitations = slices.DeleteFunc(k.invitations, func(open string) bool { return open == secret })
}

// toDial returns the secret to prove to a peer.
func (k *keyring) toDial(peer wire.Process, at address) ([]byte, error) {
	switch {
	case peer.Job == k.self.Job && k.job == nil:
		return nil, errors.New("the job started on one host, and has no secret for TCP; set transport=tcp")
	case peer.Job == k.self.Job:
		return k.job, nil
	case at.invitation != "":
		return []byte(at.invitation), nil
	}
	return k.agree(at)
}

func (k *keyring) agree(at address) ([]byte, error) {
	public, err := ecdh.X25519().NewPublicKey(at.key)
	if err != nil {
		return nil, fmt.Errorf("its TCP address has a damaged key: %w", err)
	}
	return k.private.ECDH(public)
}

// toAnswer returns the secrets that a caller may prove, if it claims to be this process.
func (k *keyring) toAnswer(claimed wire.Process) (secrets [][]byte) {
	if claimed.Job == k.self.Job {
		if k.job == nil {
			return nil
		}
		return [][]byte{k.job}
	}
	for _, invitation := range k.invitations {
		secrets = append(secrets, []byte(invitation))
	}
	if text, known := k.directory(claimed, Name); known {
		if at, err := parseAddress(text); err == nil {
			if secret, err := k.agree(at); err == nil {
				secrets = append(secrets, secret)
			}
		}
	}
	return secrets
}
