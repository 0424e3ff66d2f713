import app/vault

app/vault:unlock()
