"""Cases, their digests, and the manifests that freeze them."""
